#pragma once

#include "worklets/grm/engine.hpp"

namespace bitkin::grm_detail {

/// Runs the avx2 or avx512 kernel on the host threads.
std::unique_ptr<Engine> make_simd_engine(Task const& task);

}  // namespace bitkin::grm_detail
