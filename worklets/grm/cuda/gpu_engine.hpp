#pragma once

#include "worklets/grm/engine.hpp"
#include "worklets/grm/shapes.hpp"

struct CUstream_st;

namespace bitkin::grm_detail {

/// Enqueues a wmma or mma product on the caller's stream, in place of the plain CUDA launch.
using WarpLauncher = std::function<void(WarpKernelChoice const&, ProductJob const&)>;

/// The tensor-core pipeline. Products and results are enqueued on `stream`, or by default on a stream of its own.
std::unique_ptr<Engine> make_gpu_engine(Task const& task, std::optional<CUstream_st*> stream, WarpLauncher launcher);

}  // namespace bitkin::grm_detail
