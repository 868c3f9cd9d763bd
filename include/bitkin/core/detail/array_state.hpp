#pragma once

// The part of an ArrayHandle that does not depend on its value type.

#include <bitkin/core/detail/array_copy.hpp>

#include <functional>
#include <mutex>

namespace bitkin {

/// Which copies of an array are current. `nowhere` means that it was never written, or that its fill is still pending.
enum class Location { nowhere, host, device, both };

/// Copies between the host and the device.
struct Traffic {
  Index uploads = 0;
  Index uploaded_bytes = 0;
  Index downloads = 0;
  Index downloaded_bytes = 0;
};

/// The traffic of all arrays since the program started.
Traffic total_traffic();

/// Arrays made while this is on give host execution spaces a separate device copy. That shows on any machine what a
/// program would transfer to a GPU, and where it relies on there being one copy. Returns the previous setting.
bool set_separate_copies(bool on);

namespace detail {

/// To `patch` is to update an array that may never have been written.
enum class Use { read, update, patch, overwrite };

/// Enqueues the filling of `count` values.
using Filler = std::function<void(AnySpace const& space, std::byte* data, Index count)>;

/// Any number of readers or one writer may hold a Lease. The mutex is never held between calls, and a conflict throws,
/// because waiting could deadlock.
class ArrayState {
 public:
  explicit ArrayState(Index value_bytes);

  enum class Ownership { adopted, borrowed, borrowed_read_only };
  /// Initializes a new array. `storage` becomes the copy that `space` works in, or the host copy if that is null.
  void take(OwnedStorage storage, Index size, Ownership ownership, AnySpace const* space);

  Index size() const;
  Location location() const;
  bool has_device_copy() const;
  Traffic traffic() const;

  void allocate(Index size);
  void fill(std::optional<Index> size, Filler filler, char const* purpose = "fill");
  void resize(Index size, Filler const& filler);
  void release_device();
  void release();

  static void deep_copy(std::shared_ptr<ArrayState> const& to, std::shared_ptr<ArrayState> const& from);

 private:
  friend class Lease;

  void require(Use use, Index size, char const* purpose) const;
  void require_unclaimed(char const* purpose) const;
  bool is_written() const { return size_ == 0 || host_.current || device_.current || filler_; }

  /// Does the part of opening that can fail, and changes no value. Returns new memory if overwriting needs it.
  OwnedStorage prepare(Use use, Index size, AnySpace const* space);
  std::byte* open(Use use, Index size, AnySpace const* space, OwnedStorage fresh);

  ArrayCopy& copy_for(AnySpace const* space);
  bool changes_device(AnySpace const& space) const { return writer_ && memory_of(*writer_) != memory_of(space); }
  void discard(Index size);
  void update_host();
  void update_device(AnySpace const& space);
  void update_borrowed();
  void fill_copy(ArrayCopy& copy, AnySpace const& space);
  void save_device();
  void drop_device();
  AnySpace space_of(ArrayCopy const& copy) const;
  OwnedStorage allocate_for(ArrayCopy const& copy, Index size) const;
  Index bytes() const { return size_ * value_bytes_; }

  Index const value_bytes_;
  bool const separate_;
  mutable std::mutex mutex_;
  Index size_ = 0;
  bool read_only_ = false;
  ArrayCopy host_;
  ArrayCopy device_;
  /// The instance that last wrote the device copy. Downloads run on it.
  std::optional<AnySpace> writer_;
  /// If set, it defines the values, and a stale copy is filled rather than transferred.
  Filler filler_;
  Index claims_ = 0;
  /// The claims that need the device copy to stay where it is.
  Index device_claims_ = 0;
  /// The purpose of one open claim, for error messages.
  char const* claimant_ = nullptr;
  bool claimed_for_writing_ = false;
  Traffic traffic_;
};

/// A claim to read or write an array, which keeps the array alive. The constructor checks the request and changes no
/// value, so an operation on several arrays claims them all, then prepares them all, and only then opens them.
class Lease {
 public:
  /// `purpose` is a literal that names the claim in errors. Only overwriting may change the size.
  Lease(std::shared_ptr<ArrayState> array, Use use, char const* purpose, std::optional<Index> size = std::nullopt);
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&&) = delete;
  ~Lease();

  Index size() const { return size_; }

  /// Allocates and transfers what open(space) needs. If it throws, the array keeps its values.
  void prepare(AnySpace const* space) const;
  /// Returns the values for work enqueued on `space`, or for the calling thread if that is null.
  std::byte* open(AnySpace const* space) const;

 private:
  std::shared_ptr<ArrayState> array_;
  Use use_;
  Index size_;
  /// Whether errors name this claim.
  bool first_;
  mutable bool prepared_ = false;
  mutable bool holds_device_ = false;
  mutable OwnedStorage fresh_;
};

}  // namespace detail
}  // namespace bitkin
