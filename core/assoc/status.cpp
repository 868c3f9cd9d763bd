#include <bitkin/core/assoc/status.hpp>

namespace bitkin {
namespace {

std::string faults_of(AssocStatus const& status) {
  std::string faults;
  auto const add = [&](bool applies, auto const&... words) {
    if (applies) faults += concat(faults.empty() ? "" : "; ", words...);
  };
  add(!status.finalized, "it was never finalized");
  add(status.keys_needed > status.num_keys, status.keys_needed, " keys are needed, but it has ", status.num_keys);
  add(status.values_needed > status.capacity, "a capacity of ", status.values_needed, " values is needed, but it has ",
      status.capacity);
  add(status.negative > 0, "negative keys or row sizes: ", status.negative);
  add(status.out_of_order > 0, "calls out of order: ", status.out_of_order,
      " (the order is zero, count, finalize, fill; or zero, append, finalize)");
  add(status.unfilled > 0, "places counted but not filled: ", status.unfilled);
  bool const is_explained = status.overflowed() || status.negative > 0 || status.out_of_order > 0;
  add(status.lost > 0,
      is_explained ? "values lost: " : "values lost because no place was counted for them: ", status.lost);
  return faults;
}

}  // namespace

AssocError::AssocError(char const* place, AssocStatus const& status)
    : InputError(concat(place, ": ", faults_of(status))), status_(status) {}

void detail::require_assoc_shape(char const* place, Index num_keys, Index capacity, Index most_offset) {
  constexpr Index most = Index{1} << 40;
  if (num_keys < 0 || capacity < 0 || num_keys > most || capacity > most) {
    throw InputError(concat(place, ": cannot hold ", num_keys, " keys and ", capacity, " values; each is 0 to 2^40"));
  }
  if (capacity > most_offset) {
    throw InputError(concat(place, ": ", capacity, " values need 64-bit offsets; these end at ", most_offset));
  }
}

}  // namespace bitkin
