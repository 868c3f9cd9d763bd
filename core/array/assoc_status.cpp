#include <bitkin/core/detail/assoc/status.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace bitkin {
namespace {

std::string faults_of(AssocStatus const& status) {
  std::vector<std::string> faults;
  if (!status.finalized) faults.emplace_back("it was never finalized");
  if (status.keys_needed > status.num_keys)
    faults.push_back(fmt::format("{} keys are needed, but it has {}", status.keys_needed, status.num_keys));
  if (status.values_needed > status.capacity)
    faults.push_back(
        fmt::format("a capacity of {} values is needed, but it has {}", status.values_needed, status.capacity));
  if (status.negative > 0) faults.push_back(fmt::format("negative keys or row sizes: {}", status.negative));
  if (status.out_of_order > 0) {
    faults.push_back(
        fmt::format("calls out of order: {} (the order is zero, count, finalize, fill; or zero, append, finalize)",
                    status.out_of_order));
  }
  if (status.unfilled > 0) faults.push_back(fmt::format("places counted but not filled: {}", status.unfilled));
  bool const is_explained = status.overflowed() || status.negative > 0 || status.out_of_order > 0;
  if (status.lost > 0)
    faults.push_back(
        fmt::format("values lost{}: {}", is_explained ? "" : " because no place was counted for them", status.lost));
  return fmt::to_string(fmt::join(faults, "; "));
}

}  // namespace

AssocError::AssocError(char const* place, AssocStatus const& status)
    : InputError("{}: {}", place, faults_of(status)), status_(status) {}

void detail::require_assoc_shape(char const* place, Index num_keys, Index capacity, Index max_offset) {
  constexpr Index max_size = Index{1} << 40;
  if (num_keys < 0 || capacity < 0 || num_keys > max_size || capacity > max_size) {
    throw InputError("{}: cannot hold {} keys and {} values; each is 0 to 2^40", place, num_keys, capacity);
  }
  if (capacity > max_offset) {
    throw InputError("{}: {} values need 64-bit offsets; these end at {}", place, capacity, max_offset);
  }
}

}  // namespace bitkin
