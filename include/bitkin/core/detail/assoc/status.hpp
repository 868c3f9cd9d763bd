#pragma once

#include <bitkin/core/errors.hpp>

namespace bitkin {

/// What an association was asked to hold, compared with what it can hold.
struct AssocStatus {
  Index num_keys = 0;
  Index capacity = 0;
  /// With this many keys and this capacity everything would have fitted.
  Index keys_needed = 0;
  Index values_needed = 0;
  /// Values that were offered or counted, but not stored.
  Index lost = 0;
  /// Positions that were counted but not filled. Their contents are unspecified.
  Index unfilled = 0;
  /// Calls with a negative key, amount or row size.
  Index negative = 0;
  /// Calls on the wrong side of finalize, or that mixed counting with appending.
  Index out_of_order = 0;
  bool finalized = false;

  BITKIN_INLINE bool overflowed() const { return keys_needed > num_keys || values_needed > capacity; }
  /// Whether it holds all that it was given, and nothing else.
  BITKIN_INLINE bool complete() const {
    return finalized && !overflowed() && lost == 0 && unfilled == 0 && negative == 0 && out_of_order == 0;
  }
};

/// An association is not complete. What fitted can still be read.
class AssocError : public InputError {
 public:
  AssocError(char const* place, AssocStatus const& status);

  AssocStatus const& status() const { return status_; }

 private:
  AssocStatus status_;
};

namespace detail {

/// Throws InputError unless an association can have this shape, with offsets up to `max_offset`.
void require_assoc_shape(char const* place, Index num_keys, Index capacity, Index max_offset);

}  // namespace detail
}  // namespace bitkin
