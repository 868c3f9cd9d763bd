#pragma once

#include <bitkin/core/detail/space_memory.hpp>

#include <array>

namespace bitkin {

/// The memory that group_by_key works in, kept for the next call. It only grows. One call may use it at a time.
class GroupWorkspace {
 public:
  Index bytes() const;

  /// For bitkin's own use. The `report` part is also accessible from the host.
  enum class Part { sort, stored_keys, stored_values, report };
  std::byte* reserve(AnySpace const& space, Part part, Index bytes);

 private:
  struct Block {
    detail::OwnedStorage storage;
    Index bytes = 0;
  };

  std::array<Block, 4> blocks_;
  int memory_ = 0;
};

}  // namespace bitkin
