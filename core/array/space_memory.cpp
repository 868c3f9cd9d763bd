#include "core/system/limits.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/huge_pages.hpp>
#include <bitkin/core/detail/space_memory.hpp>
#include <bitkin/core/errors.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "core/cuda/pool.hpp"
#include "core/cuda/transfer.hpp"
#endif

#include <cstring>
#include <new>

namespace bitkin::detail {
namespace {

/// Not a View, because freeing one of those fences every device.
class HostStorage final : public Storage {
 public:
  explicit HostStorage(Index bytes) : Storage(operator new (bytes, std::align_val_t{storage_alignment}, std::nothrow)) {
    if (data() == nullptr) throw Error("cannot allocate {} MiB of host memory", bytes >> 20);
    // Without huge pages, page faults make a first download take several times as long as the PCIe transfer.
    prefer_huge_pages(data(), bytes);
  }
  ~HostStorage() override { operator delete (data(), std::align_val_t{storage_alignment}); }
};

template <class MemorySpace>
OwnedStorage allocate_in(Index bytes) {
  if constexpr (std::is_same_v<MemorySpace, Kokkos::HostSpace>) {
    return allocate_host(bytes);
  } else {
    using Bytes = Kokkos::View<unsigned char*, MemorySpace>;
    return std::make_unique<StorageOf<Bytes>>(
        Bytes(Kokkos::view_alloc(Kokkos::WithoutInitializing, "bitkin::array"), bytes));
  }
}

enum class Direction { to_space, to_host, within };

template <Direction direction>
void generic_copy(AnySpace const& where, std::byte* to, std::byte const* from, Index bytes) {
  if (where.on_host()) {
    return for_each_piece({0, bytes}, host_piece_bytes, 0,
                          [&](Range piece) { std::memmove(to + piece.begin, from + piece.begin, piece.size()); });
  }
  where.visit([&](auto const& space) {
    using Own = typename std::decay_t<decltype(space)>::memory_space;
    using To = std::conditional_t<direction == Direction::to_host, Kokkos::HostSpace, Own>;
    using From = std::conditional_t<direction == Direction::to_space, Kokkos::HostSpace, Own>;
    Kokkos::deep_copy(space, Kokkos::View<char*, To>(reinterpret_cast<char*>(to), bytes),
                      Kokkos::View<char const*, From>(reinterpret_cast<char const*>(from), bytes));
  });
}

#ifdef KOKKOS_ENABLE_CUDA
class PooledStorage final : public Storage {
 public:
  explicit PooledStorage(cuda::PooledBytes bytes) : Storage(bytes.get()), bytes_(std::move(bytes)) {}

  void release_after(AnySpace const& user) override { bytes_.release_after(user.as<Kokkos::Cuda>()->cuda_stream()); }

 private:
  cuda::PooledBytes bytes_;
};

OwnedStorage borrow(PoolKind kind, Kokkos::Cuda const& gpu, Index bytes) {
  return std::make_unique<PooledStorage>(cuda::PooledBytes(kind, bytes, gpu.cuda_device(), gpu.cuda_stream()));
}
#endif

}  // namespace

OwnedStorage allocate_host(Index bytes) { return std::make_unique<HostStorage>(bytes); }

OwnedStorage allocate_on(AnySpace const& space, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) return borrow(PoolKind::device, *gpu, bytes);
#endif
  return space.visit([&](auto const& instance) {
    return allocate_in<typename std::decay_t<decltype(instance)>::memory_space>(bytes);
  });
}

OwnedStorage allocate_shared_with(AnySpace const& space, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) return borrow(PoolKind::pinned, *gpu, bytes);
#endif
  return space.on_host() ? allocate_host(bytes) : allocate_in<PinnedSpace>(bytes);
}

int memory_of(AnySpace const& space) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) return gpu->cuda_device();
#endif
  return space.on_host() ? -1 : 0;
}

void require_memory(AnySpace const& space, double bytes, std::string const& what) {
  // Free memory can be queried only on CUDA; on other GPUs Kokkos reports a failed allocation.
  if (!space.on_host() && std::string(space.name()) != "Cuda") return;
  bitkin::require_memory(what, bytes, space.on_host() ? -1 : memory_of(space));
}

void order_after([[maybe_unused]] AnySpace const& waiter, AnySpace const& earlier) {
#ifdef KOKKOS_ENABLE_CUDA
  auto const* const first = earlier.as<Kokkos::Cuda>();
  auto const* const second = waiter.as<Kokkos::Cuda>();
  if (first != nullptr && second != nullptr) {
    cuda::ScopedDevice const current(first->cuda_device());
    cuda::Event const reached = cuda::make_event();
    cuda::record(reached, first->cuda_stream());
    return cuda::wait_on(second->cuda_stream(), reached);
  }
#endif
  earlier.fence("bitkin::array::change_instance");
}

bool upload(AnySpace const& space, std::byte* device, std::byte const* host, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) {
    return cuda::upload(device, host, bytes, gpu->cuda_device(), gpu->cuda_stream());
  }
#endif
  generic_copy<Direction::to_space>(space, device, host, bytes);
  return true;
}

void download(AnySpace const& space, std::byte* host, std::byte const* device, Index bytes) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) {
    return cuda::download(host, device, bytes, gpu->cuda_device(), gpu->cuda_stream());
  }
#endif
  generic_copy<Direction::to_host>(space, host, device, bytes);
  if (!space.on_host()) space.fence("bitkin::array::download");
}

void copy_within(AnySpace const& space, std::byte* to, std::byte const* from, Index bytes) {
  generic_copy<Direction::within>(space, to, from, bytes);
}

}  // namespace bitkin::detail
