#pragma once

// All of an ArrayHandle that does not depend on the type of its values.

#include <bitkin/core/detail/array_copy.hpp>

#include <functional>
#include <mutex>

namespace bitkin {

/// Which copies of an array hold its values. `nowhere`: it was never written, or its fill has not been needed yet.
enum class Location { nowhere, host, device, both };

/// Copies between the host and the device.
struct Traffic {
  Index uploads = 0;
  Index uploaded_bytes = 0;
  Index downloads = 0;
  Index downloaded_bytes = 0;
};

/// Of all arrays since the program began.
Traffic total_traffic();

/// Arrays made while this is on give host execution spaces a second copy, as they give a GPU. That shows on any machine
/// what a program would transfer, and where it relies on the two being one. Returns the previous setting.
bool set_separate_copies(bool on);

namespace detail {

/// To `patch` is to update an array that may never have been written.
enum class Use { read, update, patch, overwrite };

/// Enqueues the filling of `count` values.
using Filler = std::function<void(AnySpace const& space, std::byte* data, Index count)>;

/// Any number of readers or one writer may hold a claim. The lock is never held between calls, so a conflict throws
/// where waiting could hang.
class ArrayState {
 public:
  explicit ArrayState(Index value_bytes);

  enum class Ownership { adopted, borrowed, borrowed_read_only };
  /// For a new array. `storage` becomes the copy that `space` works in, or with null the host's.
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

  /// All of an opening that can fail; it changes no value. Returns new memory if overwriting needs some.
  OwnedStorage prepare(Use use, Index size, AnySpace const* space);
  std::byte* open(Use use, Index size, AnySpace const* space, OwnedStorage fresh);

  ArrayCopy& copy_for(AnySpace const* space);
  bool changes_device(AnySpace const& space) const { return home_ && memory_of(*home_) != memory_of(space); }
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
  /// The instance that last wrote the device copy, on which that is downloaded.
  std::optional<AnySpace> home_;
  /// If set, it gives the values, and a stale copy is filled rather than transferred.
  Filler filler_;
  Index claims_ = 0;
  /// Those that rely on the device copy staying where it is.
  Index device_claims_ = 0;
  /// What one of the open claims is for.
  char const* claimant_ = nullptr;
  bool claimed_for_writing_ = false;
  Traffic traffic_;
};

/// A claim on an array, which keeps it alive. Claiming checks all that the caller can get wrong and changes nothing, so
/// an operation on several arrays claims them all, then prepares them all, and only then opens them.
class Lease {
 public:
  /// `purpose` is a literal that names the claim in errors. Only overwriting may change the size.
  Lease(std::shared_ptr<ArrayState> array, Use use, char const* purpose, std::optional<Index> size = std::nullopt);
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&&) = delete;
  ~Lease();

  Index size() const { return size_; }

  /// Allocates and transfers what open(space) needs. If it throws, the array has the values that it had.
  void prepare(AnySpace const* space) const;
  /// The values, for work enqueued on `space` or with null for the calling thread.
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
