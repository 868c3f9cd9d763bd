#include <bitkin/core/detail/array_copy.hpp>

#include <algorithm>

namespace bitkin::detail {
namespace {

void wait_for(AnySpace const& earlier, AnySpace const* waiter) {
  if (waiter == nullptr) return earlier.fence("bitkin::array::host_access");
  if (*waiter != earlier) order_after(*waiter, earlier);
}

/// Kokkos's host spaces finish a kernel before its launch returns. Fencing one from within a kernel would hang.
bool may_still_work(AnySpace const* user) { return user != nullptr && !user->on_host(); }

}  // namespace

void ArrayCopy::replace(OwnedStorage storage, bool borrowed) noexcept {
  try {
    // Kokkos::finalize has waited for everything, and left no instance to ask.
    if (storage_ && Kokkos::is_initialized()) {
      for (AnySpace const& user : users_) storage_->release_after(user);
    }
  } catch (std::exception const&) {
    // The device has failed, so it uses nothing any more, and the next call to it will say so.
  }
  forget_users();
  current = false;
  storage_ = std::move(storage);
  borrowed_ = borrowed;
}

void ArrayCopy::begin_reading(AnySpace const* user) {
  if (user != nullptr && std::find(users_.begin(), users_.end(), *user) != users_.end()) return;
  if (writing_) wait_for(users_.front(), user);
  if (may_still_work(user)) {
    users_.push_back(*user);
  } else {
    writing_ = false;
  }
}

void ArrayCopy::begin_writing(AnySpace const* user) {
  for (AnySpace const& earlier : users_) wait_for(earlier, user);
  forget_users();
  if (!may_still_work(user)) return;
  users_.push_back(*user);
  writing_ = true;
}

void ArrayCopy::forget_users() noexcept {
  users_.clear();
  writing_ = false;
}

}  // namespace bitkin::detail
