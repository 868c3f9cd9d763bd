#pragma once

// Allocation and copies for an execution space instance. CUDA uses the pools and the pinned ring buffer; other GPU back
// ends use Kokkos.

#include <bitkin/core/any_space.hpp>

#include <cstddef>
#include <memory>

namespace bitkin::detail {

inline constexpr std::size_t storage_alignment = 64;

/// Host spaces fill and copy in tiles of this size, outside Kokkos, so that a host kernel may open a portal.
inline constexpr Index host_piece_bytes = Index{256} << 10;

/// A block of memory. Derived classes own it.
class Storage {
 public:
  explicit Storage(void* data) : data_(static_cast<std::byte*>(data)) {}
  Storage(Storage const&) = delete;
  Storage& operator=(Storage const&) = delete;
  virtual ~Storage() = default;

  std::byte* data() const { return data_; }

  /// Makes it safe to destroy this while `user` still has work enqueued.
  virtual void release_after(AnySpace const& user) { user.fence("bitkin::storage::release"); }

 private:
  std::byte* data_;
};

using OwnedStorage = std::unique_ptr<Storage>;

/// Memory that belongs to an `Owner`: a vector or a View.
template <class Owner>
class StorageOf : public Storage {
 public:
  explicit StorageOf(Owner owner)
      : Storage(const_cast<void*>(static_cast<void const*>(owner.data()))), owner_(std::move(owner)) {}

 protected:
  Owner owner_;
};

/// Ordinary pageable memory.
OwnedStorage allocate_host(Index bytes);
/// Memory for work that is enqueued on `space` from now on.
OwnedStorage allocate_on(AnySpace const& space, Index bytes);
/// A small block that both the host and `space` can access.
OwnedStorage allocate_shared_with(AnySpace const& space, Index bytes);

/// Identifies the space's memory. Instances with the same number can use each other's allocations.
int memory_of(AnySpace const& space);

/// Throws a MemoryError, whose subject is `what`, unless the space's memory can hold `bytes` more.
void require_memory(AnySpace const& space, double bytes, std::string const& what);

/// Orders later work on `waiter` after the work now on `earlier`. Between CUDA streams this does not block the host.
void order_after(AnySpace const& waiter, AnySpace const& earlier);

/// Enqueues a copy from host memory. Returns true if `space` may still read `host` after the call.
[[nodiscard]] bool upload(AnySpace const& space, std::byte* device, std::byte const* host, Index bytes);
/// Returns when the data has arrived.
void download(AnySpace const& space, std::byte* host, std::byte const* device, Index bytes);
/// Enqueues a copy within the space's own memory.
void copy_within(AnySpace const& space, std::byte* to, std::byte const* from, Index bytes);

template <class T>
void copy_values(AnySpace const& space, T* to, T const* from, Index count) {
  if (count == 0) return;
  copy_within(space, reinterpret_cast<std::byte*>(to), reinterpret_cast<std::byte const*>(from),
              count * Index{sizeof(T)});
}

/// Returns once the caller may modify the host's values.
template <class T>
void upload_values(AnySpace const& space, T* device, T const* host, Index count) {
  if (count == 0) return;
  if (upload(space, reinterpret_cast<std::byte*>(device), reinterpret_cast<std::byte const*>(host),
             count * Index{sizeof(T)}))
    space.fence("bitkin::upload");
}

template <class T>
void download_values(AnySpace const& space, T* host, T const* device, Index count) {
  if (count == 0) return;
  download(space, reinterpret_cast<std::byte*>(host), reinterpret_cast<std::byte const*>(device),
           count * Index{sizeof(T)});
}

}  // namespace bitkin::detail
