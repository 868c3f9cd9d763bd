#pragma once

#include <bitkin/core/detail/space_memory.hpp>

#include <optional>
#include <vector>

namespace bitkin::detail {

/// One of an array's two copies: its memory, and the instances whose enqueued work may still use it.
class ArrayCopy {
 public:
  ArrayCopy() = default;
  ArrayCopy(ArrayCopy const&) = delete;
  ArrayCopy& operator=(ArrayCopy const&) = delete;
  ~ArrayCopy() { replace(nullptr); }

  /// Whether it holds the array's values.
  bool current = false;

  bool allocated() const { return storage_ != nullptr; }
  /// Whether the memory is the caller's.
  bool borrowed() const { return borrowed_; }
  std::byte* data() const { return storage_->data(); }

  /// Releases the old memory once its users have finished with it. The new memory is not current.
  void replace(OwnedStorage storage, bool borrowed = false) noexcept;

  /// Orders a read by `user`, or by the calling thread if that is null, after the last write.
  void begin_reading(AnySpace const* user);
  /// Orders a write after all earlier uses.
  void begin_writing(AnySpace const* user);

  /// Call only when all users are known to have finished.
  void forget_users() noexcept;

  std::size_t num_users() const { return users_.size(); }

 private:
  OwnedStorage storage_;
  bool borrowed_ = false;
  /// Each is the last writer or is ordered after it.
  std::vector<AnySpace> users_;
  /// Whether users_.front() may still be writing.
  bool writing_ = false;
};

}  // namespace bitkin::detail
