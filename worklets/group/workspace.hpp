#pragma once

#include <bitkin/core/space_memory.hpp>

#include <optional>

namespace bitkin {

/// The memory that group_by_key works in, kept for the next call. It only grows. One call may use it at a time.
class GroupWorkspace {
 public:
  /// What it holds in the execution space's memory.
  Index bytes() const { return bytes_; }

  /// For bitkin's own use: at least `bytes` for `space`, and a few bytes that the host can read as well.
  std::byte* memory(AnySpace const& space, Index bytes);
  std::byte* report(AnySpace const& space);

 private:
  void move_to(AnySpace const& space);

  std::optional<AnySpace> space_;
  detail::OwnedStorage memory_;
  detail::OwnedStorage report_;
  Index bytes_ = 0;
};

}  // namespace bitkin
