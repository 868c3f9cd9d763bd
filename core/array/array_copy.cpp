#include <bitkin/core/detail/array_copy.hpp>

#include <algorithm>

namespace bitkin::detail {
namespace {

void wait_for(AnySpace const& earlier, AnySpace const* waiter) {
  if (waiter == nullptr) return earlier.fence("bitkin::array::host_access");
  if (*waiter != earlier) order_after(*waiter, earlier);
}

/// Kokkos's host spaces finish a kernel before its launch returns. Fencing one from within a kernel would hang.
bool is_asynchronous(AnySpace const* user) { return user != nullptr && !user->on_host(); }

}  // namespace

void ArrayCopy::replace(OwnedStorage storage, bool borrowed) noexcept {
  try {
    // After Kokkos::finalize all work has finished, and the instances are no longer valid.
    if (storage_ && Kokkos::is_initialized()) {
      for (AnySpace const& user : users_) storage_->release_after(user);
    }
  } catch (std::exception const&) {
    // A failed device no longer uses the memory, and the next call to it reports the failure.
  }
  forget_users();
  current = false;
  storage_ = std::move(storage);
  borrowed_ = borrowed;
}

void ArrayCopy::begin_reading(AnySpace const* user) {
  if (user != nullptr && std::find(users_.begin(), users_.end(), *user) != users_.end()) return;
  if (writing_) wait_for(users_.front(), user);
  if (is_asynchronous(user)) {
    users_.push_back(*user);
  } else {
    writing_ = false;
  }
}

void ArrayCopy::begin_writing(AnySpace const* user) {
  for (AnySpace const& earlier : users_) wait_for(earlier, user);
  forget_users();
  if (!is_asynchronous(user)) return;
  users_.push_back(*user);
  writing_ = true;
}

void ArrayCopy::forget_users() noexcept {
  users_.clear();
  writing_ = false;
}

}  // namespace bitkin::detail
