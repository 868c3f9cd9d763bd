#include <bitkin/core/detail/array_state.hpp>
#include <bitkin/core/errors.hpp>

#include <atomic>

namespace bitkin {
namespace {

std::atomic<bool> separate_copies{false};
std::mutex total_mutex;
Traffic total;

void count_copy(Traffic& own, Index Traffic::*copies, Index Traffic::*moved, Index bytes) {
  std::lock_guard const lock(total_mutex);
  for (Traffic* const traffic : {&own, &total}) {
    traffic->*copies += 1;
    traffic->*moved += bytes;
  }
}

}  // namespace

Traffic total_traffic() {
  std::lock_guard const lock(total_mutex);
  return total;
}

bool set_separate_copies(bool on) { return separate_copies.exchange(on); }

namespace detail {

ArrayState::ArrayState(Index value_bytes) : value_bytes_(value_bytes), separate_(separate_copies) {}

void ArrayState::take(OwnedStorage storage, Index size, Ownership ownership, AnySpace const* space) {
  require(Use::overwrite, size, "wrap");
  if (size > 0 && storage->data() == nullptr) {
    throw InputError("ArrayHandle: cannot wrap {} values at a null pointer", size);
  }
  size_ = size;
  read_only_ = ownership == Ownership::borrowed_read_only;
  ArrayCopy& copy = copy_for(space);
  copy.replace(std::move(storage), ownership != Ownership::adopted);
  copy.begin_writing(space);
  copy.current = true;
  if (&copy == &device_) writer_ = *space;
}

Index ArrayState::size() const {
  std::lock_guard const lock(mutex_);
  return size_;
}

Location ArrayState::location() const {
  std::lock_guard const lock(mutex_);
  if (host_.current) return device_.current ? Location::both : Location::host;
  return device_.current ? Location::device : Location::nowhere;
}

bool ArrayState::has_device_copy() const {
  std::lock_guard const lock(mutex_);
  return device_.allocated();
}

Traffic ArrayState::traffic() const {
  std::lock_guard const lock(mutex_);
  return traffic_;
}

void ArrayState::allocate(Index size) {
  std::lock_guard const lock(mutex_);
  require(Use::overwrite, size, "allocate");
  discard(size);
}

void ArrayState::fill(std::optional<Index> new_size, Filler filler, char const* purpose) {
  std::lock_guard const lock(mutex_);
  Index const size = new_size.value_or(size_);
  require(Use::overwrite, size, purpose);
  discard(size);
  filler_ = std::move(filler);
  if (!host_.borrowed() && !device_.borrowed()) return;
  // The caller can read wrapped memory directly, so its fill cannot be deferred.
  update_borrowed();
  filler_ = nullptr;
}

void ArrayState::resize(Index size, Filler const& filler) {
  std::lock_guard const lock(mutex_);
  require(Use::overwrite, size, "resize");
  if (size == size_) return;
  Index const kept = min(size, size_);
  if (kept == 0) {
    discard(size);
    filler_ = filler;
    return;
  }
  if (!host_.current && !device_.current) {
    if (size < size_ && filler_) {
      Filler pending = std::move(filler_);
      discard(size);
      filler_ = std::move(pending);
      return;
    }
    if (!filler_) return discard(size);
    update_host();
  }

  // Both are allocated first, so that running out of memory loses nothing.
  std::pair<ArrayCopy*, OwnedStorage> moves[] = {{&host_, nullptr}, {&device_, nullptr}};
  for (auto& [copy, storage] : moves) {
    if (copy->current) storage = allocate_for(*copy, size);
  }
  for (auto& [copy, storage] : moves) {
    if (!storage) {
      copy->replace(nullptr);
      continue;
    }
    AnySpace const space = space_of(*copy);
    copy->begin_reading(&space);
    copy_within(space, storage->data(), copy->data(), kept * value_bytes_);
    filler(space, storage->data() + kept * value_bytes_, size - kept);
    copy->replace(std::move(storage));
    copy->begin_writing(&space);
    copy->current = true;
  }
  if (!device_.allocated()) writer_.reset();
  size_ = size;
  filler_ = nullptr;
}

void ArrayState::release_device() {
  std::lock_guard const lock(mutex_);
  require_unclaimed("release_device");
  if (device_.borrowed()) update_borrowed();
  save_device();
  drop_device();
}

void ArrayState::release() {
  std::lock_guard const lock(mutex_);
  require_unclaimed("release");
  host_.replace(nullptr);
  device_.replace(nullptr);
  writer_.reset();
  read_only_ = false;
  discard(0);
}

void ArrayState::deep_copy(std::shared_ptr<ArrayState> const& to, std::shared_ptr<ArrayState> const& from) {
  if (to == from) return;
  Lease const source(from, Use::read, "deep_copy");
  std::unique_lock lock(from->mutex_);
  Filler const filler = from->filler_;
  std::optional<AnySpace> const writer = from->device_.current ? from->writer_ : std::nullopt;
  lock.unlock();
  if (filler) return to->fill(source.size(), filler, "deep_copy");

  Lease const target(to, Use::overwrite, "deep_copy", source.size());
  // The arrays may differ in whether a host space has a separate copy; either way, both then return host memory.
  AnySpace const space = writer.value_or(Kokkos::DefaultHostExecutionSpace());
  std::byte const* const values = source.open(writer ? &space : nullptr);
  copy_within(space, target.open(writer ? &space : nullptr), values, source.size() * from->value_bytes_);
}

void ArrayState::require_unclaimed(char const* purpose) const {
  if (claims_ == 0) return;
  throw AccessError(
      "ArrayHandle: {} conflicts with {}, which still holds the same array; an array has any number of readers or one "
      "writer",
      purpose, claimant_);
}

void ArrayState::require(Use use, Index size, char const* purpose) const {
  if (use != Use::read || claimed_for_writing_) require_unclaimed(purpose);
  auto const refuse = [&](std::string const& why) { throw InputError("ArrayHandle: {}: {}", purpose, why); };
  constexpr Index max_bytes = Index{1} << 56;
  if (size < 0 || size > max_bytes / value_bytes_) refuse(fmt::format("cannot hold {} values", size));
  if (use != Use::read && read_only_) refuse("the array wraps const memory; write to a deep_copy of it");
  if (size != size_ && (use != Use::overwrite || host_.borrowed() || device_.borrowed())) {
    refuse(fmt::format("{} values are needed, but the array is fixed at {}{}", size, size_,
                       use == Use::overwrite ? ", since it wraps the caller's memory" : ""));
  }
  if ((use == Use::read || use == Use::update) && !is_written()) {
    refuse(fmt::format("the array's {} values were allocated but never written; fill it first", size_));
  }
}

OwnedStorage ArrayState::prepare(Use use, Index size, AnySpace const* space) {
  ArrayCopy const& copy = copy_for(space);
  bool const on_device = &copy == &device_;
  bool const moves = on_device && changes_device(*space);
  if (moves && (device_.borrowed() || device_claims_ > 0)) {
    throw AccessError("ArrayHandle: the array cannot move to another device while it is open or wraps a device View");
  }
  if (use == Use::overwrite) {
    if (size == 0 || (size == size_ && copy.allocated() && !moves)) return nullptr;
    return on_device ? allocate_on(*space, size * value_bytes_) : allocate_host(size * value_bytes_);
  }
  if (moves) {
    save_device();
    drop_device();
  }
  on_device ? update_device(*space) : update_host();
  return nullptr;
}

std::byte* ArrayState::open(Use use, Index size, AnySpace const* space, OwnedStorage fresh) {
  ArrayCopy& copy = copy_for(space);
  bool const on_device = &copy == &device_;
  if (use == Use::overwrite) discard(size);
  if (size_ == 0) return nullptr;
  if (fresh) copy.replace(std::move(fresh));

  if (use == Use::read) {
    // Bounds the list of readers in a program that keeps creating instances: a write waits for them and clears it.
    constexpr std::size_t max_users = 64;
    bool const forgets_readers = claims_ == 1 && copy.num_users() >= max_users;
    forgets_readers ? copy.begin_writing(space) : copy.begin_reading(space);
  } else {
    copy.begin_writing(space);
    (on_device ? host_ : device_).current = false;
    filler_ = nullptr;
    if (on_device) writer_ = *space;
  }
  copy.current = true;
  return copy.data();
}

ArrayCopy& ArrayState::copy_for(AnySpace const* space) {
  return space != nullptr && (separate_ || !space->on_host()) ? device_ : host_;
}

void ArrayState::discard(Index size) {
  if (size != size_) {
    host_.replace(nullptr);
    device_.replace(nullptr);
    writer_.reset();
  }
  size_ = size;
  host_.current = device_.current = false;
  filler_ = nullptr;
}

void ArrayState::update_host() {
  if (size_ == 0 || host_.current) return;
  if (!host_.allocated()) host_.replace(allocate_host(bytes()));
  if (filler_) return fill_copy(host_, Kokkos::DefaultHostExecutionSpace());
  if (!device_.current) return;
  host_.begin_writing(&*writer_);
  device_.begin_reading(&*writer_);
  download(*writer_, host_.data(), device_.data(), bytes());
  host_.forget_users();
  host_.current = true;
  count_copy(traffic_, &Traffic::downloads, &Traffic::downloaded_bytes, bytes());
}

void ArrayState::update_device(AnySpace const& space) {
  if (size_ == 0 || device_.current) return;
  if (!device_.allocated()) device_.replace(allocate_on(space, bytes()));
  writer_ = space;
  if (filler_) return fill_copy(device_, space);
  if (!host_.current) return;
  host_.begin_reading(nullptr);
  device_.begin_writing(&space);
  if (upload(space, device_.data(), host_.data(), bytes())) host_.begin_reading(&space);
  device_.current = true;
  count_copy(traffic_, &Traffic::uploads, &Traffic::uploaded_bytes, bytes());
}

void ArrayState::update_borrowed() { host_.borrowed() ? update_host() : update_device(*writer_); }

void ArrayState::fill_copy(ArrayCopy& copy, AnySpace const& space) {
  copy.begin_writing(&space);
  filler_(space, copy.data(), size_);
  copy.current = true;
}

void ArrayState::save_device() {
  if (device_.current && !filler_) update_host();
}

void ArrayState::drop_device() {
  // Waits for pending uploads, so that the host copy no longer refers to the instance.
  if (host_.allocated()) host_.begin_writing(nullptr);
  if (device_.borrowed()) read_only_ = false;
  device_.replace(nullptr);
  writer_.reset();
}

AnySpace ArrayState::space_of(ArrayCopy const& copy) const {
  return &copy == &device_ ? *writer_ : AnySpace(Kokkos::DefaultHostExecutionSpace());
}

OwnedStorage ArrayState::allocate_for(ArrayCopy const& copy, Index size) const {
  return allocate_on(space_of(copy), size * value_bytes_);
}

Lease::Lease(std::shared_ptr<ArrayState> array, Use use, char const* purpose, std::optional<Index> size)
    : array_(std::move(array)), use_(use) {
  std::lock_guard const lock(array_->mutex_);
  size_ = size.value_or(array_->size_);
  array_->require(use, size_, purpose);
  first_ = array_->claims_++ == 0;
  if (first_) array_->claimant_ = purpose;
  array_->claimed_for_writing_ = use != Use::read;
}

Lease::~Lease() {
  if (!array_) return;
  std::lock_guard const lock(array_->mutex_);
  --array_->claims_;
  if (holds_device_) --array_->device_claims_;
  if (first_) array_->claimant_ = "a reader";
  array_->claimed_for_writing_ = false;
}

void Lease::prepare(AnySpace const* space) const {
  if (prepared_) return;
  std::lock_guard const lock(array_->mutex_);
  fresh_ = array_->prepare(use_, size_, space);
  prepared_ = true;
  holds_device_ = &array_->copy_for(space) == &array_->device_;
  if (holds_device_) ++array_->device_claims_;
}

std::byte* Lease::open(AnySpace const* space) const {
  prepare(space);
  std::lock_guard const lock(array_->mutex_);
  return array_->open(use_, size_, space, std::move(fresh_));
}

}  // namespace detail
}  // namespace bitkin
