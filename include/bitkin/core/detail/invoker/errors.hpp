#pragma once

// How an error gets from a worklet to the caller.

#include <bitkin/core/detail/space_memory.hpp>

namespace bitkin {
namespace detail {

/// Lives in memory that the host can read, so checking for errors needs no copy.
struct ErrorRecord {
  static constexpr Index none = std::numeric_limits<Index>::max();
  static constexpr int max_message_length = 255;

  Index index = none;
  int lock = 0;
  char message[max_message_length + 1] = {};
};

/// An ErrorRecord for one launch.
class ErrorBuffer {
 public:
  explicit ErrorBuffer(AnySpace const& space);

  ErrorRecord* record() const { return reinterpret_cast<ErrorRecord*>(storage_->data()); }

  /// Throws WorkletError if anything was raised. Call it after a fence.
  void throw_if_raised(std::string const& label) const;

 private:
  OwnedStorage storage_;
};

/// Rethrows the exception being handled. An InputError gets the worklet's label and the argument's number as a prefix.
[[noreturn]] void rethrow_for_argument(std::string const& label, int argument);

[[noreturn]] void throw_length_mismatch(std::string const& label, int argument, Index length, int domain,
                                        Index domain_length, bool domain_is_teams);

}  // namespace detail

/// What the Errors tag gives a worklet.
class RaiseError {
 public:
  KOKKOS_FUNCTION RaiseError(detail::ErrorRecord* record, Index index) : record_(record), index_(index) {}

  /// Records the first 255 characters of `message` and returns; the worklet should then return too.
  KOKKOS_FUNCTION void operator()(char const* message) const {
    if (atomic_read(&record_->index) <= index_) return;
    if (Kokkos::atomic_fetch_min(&record_->index, index_) <= index_) return;
    // The lock is released in the branch that takes it, since threads of a warp that wait for each other can deadlock.
    bool written = false;
    while (!written && atomic_read(&record_->index) == index_) {
      if (Kokkos::atomic_compare_exchange(&record_->lock, 0, 1) == 0) {
        Kokkos::memory_fence();
        if (atomic_read(&record_->index) == index_) write(message);
        Kokkos::memory_fence();
        Kokkos::atomic_exchange(&record_->lock, 0);
        written = true;
      }
    }
  }

 private:
  KOKKOS_FUNCTION void write(char const* message) const {
    int length = 0;
    for (; length < detail::ErrorRecord::max_message_length && message[length] != '\0'; ++length) {
      record_->message[length] = message[length];
    }
    record_->message[length] = '\0';
  }

  detail::ErrorRecord* record_;
  Index index_;
};

}  // namespace bitkin
