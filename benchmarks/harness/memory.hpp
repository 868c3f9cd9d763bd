#pragma once

#include <bitkin/core/index.hpp>

#include <cstddef>
#include <memory>

namespace bitkin::bench {

enum class Memory { pageable, pinned, device };

using Bytes = std::shared_ptr<std::byte>;

/// The memory is filled with bytes that read as NaN, so its pages are already touched.
Bytes allocate(Memory memory, Index bytes);
/// A synchronous copy between any two kinds of memory.
void copy_bytes(void* to, void const* from, Index bytes);

}  // namespace bitkin::bench
