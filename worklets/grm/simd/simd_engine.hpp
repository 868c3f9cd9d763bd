#pragma once

#include "worklets/grm/engine.hpp"

namespace bitkin::grm_detail {

/// The avx2 or avx512 kernel on all cores.
std::unique_ptr<Engine> make_simd_engine(Task const& task);

}  // namespace bitkin::grm_detail
