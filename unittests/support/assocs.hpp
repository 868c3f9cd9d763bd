#pragma once

// A std::multimap to compare associations with, and a loop over every back end and GPU.

#include "unittests/support/refusals.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/invoker.hpp>
#include <bitkin/core/one_to_many_assoc.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "core/cuda/runtime.hpp"
#endif

#include <map>
#include <random>

namespace bitkin::test {

/// Calls `body` with an instance of each execution space; for CUDA, with a stream of its own on each GPU.
template <class Body>
void on_every_device(Body const& body) {
  auto const run = [&](AnySpace const& space) {
    SCOPED_TRACE(space.name());
    space.visit(body);
  };
  for (std::string const& name : AnySpace::names()) {
    if (name != "Cuda") run(AnySpace::named(name));
  }
#ifdef KOKKOS_ENABLE_CUDA
  for (Gpu const& gpu : visible_gpus().gpus) {
    cuda::ScopedDevice const current(gpu.index);
    cuda::Stream const stream = cuda::make_stream();
    run(Kokkos::Cuda(stream.get()));
  }
#endif
}

/// A value of `size` bytes that has no default constructor and is made from a number.
template <int size>
struct Bytes {
  KOKKOS_FUNCTION explicit Bytes(Index number) {
    for (int b = 0; b < size; ++b) bytes[b] = static_cast<unsigned char>((number >> 8 * (b % 3)) + b);
  }
  bool operator==(Bytes const& other) const { return std::equal(bytes, bytes + size, other.bytes); }

  unsigned char bytes[size];
};

template <class Value>
using Multimap = std::multimap<Index, Value>;

inline std::vector<Index> random_keys(Index count, Range within, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<Index> keys(count);
  for (Index& key : keys) key = within.begin + static_cast<Index>(random() % within.size());
  return keys;
}

/// Pair i has the value Value(i). Keys out of range are left out.
template <class Value>
Multimap<Value> numbered(std::vector<Index> const& keys, Index num_keys) {
  Multimap<Value> pairs;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] >= 0 && keys[i] < num_keys) pairs.emplace(keys[i], Value(static_cast<Index>(i)));
  }
  return pairs;
}

enum class Order { kept, any };

/// Whether an association in host memory has these pairs and no others.
template <class Assoc, class Value>
testing::AssertionResult holds(Assoc const& assoc, Multimap<Value> const& pairs, Order order) {
  if (assoc.size() != static_cast<Index>(pairs.size())) {
    return testing::AssertionFailure() << assoc.size() << " values; expected " << pairs.size();
  }
  auto next = pairs.begin();
  Index place = 0;
  std::vector<Value> expected;
  for (Index key = 0; key < assoc.num_keys(); ++key) {
    for (expected.clear(); next != pairs.end() && next->first == key; ++next) expected.push_back(next->second);
    Span<Value const> const found = assoc[key];
    bool const same = order == Order::kept
                          ? std::equal(found.begin(), found.end(), expected.begin(), expected.end())
                          : std::is_permutation(found.begin(), found.end(), expected.begin(), expected.end());
    if (!same || assoc.range(key).begin != place || assoc.size(key) != found.size()) {
      return testing::AssertionFailure() << "key " << key << " has " << found.size() << " values from "
                                         << assoc.range(key).begin << "; expected " << expected.size() << " from "
                                         << place << (same ? "" : ", and others");
    }
    place += found.size();
  }
  return testing::AssertionSuccess();
}

template <class Assoc>
struct CountKeys {
  static constexpr char const* label = "test::count";
  using Signature = void(FieldIn);
  Assoc assoc;
  KOKKOS_FUNCTION void operator()(Index key) const { assoc.count(key); }
};

template <class Assoc, class Value>
struct FillNumbers {
  static constexpr char const* label = "test::fill";
  using Signature = void(FieldIn, InputIndex);
  Assoc assoc;
  KOKKOS_FUNCTION void operator()(Index key, Index i) const { assoc.fill(key, Value(i)); }
};

inline ArrayHandle<Index> array_of(std::vector<Index> keys) { return ArrayHandle<Index>(std::move(keys)); }

/// Gives key keys[i] the value Value(i), by random access.
template <class Value, class Space, class Assoc>
void build_numbered(Space const& space, Assoc const& assoc, std::vector<Index> const& keys) {
  Invoker const invoke(space);
  ArrayHandle<Index> const array = array_of(keys);
  assoc.zero(space);
  invoke(CountKeys<Assoc>{assoc}, array);
  assoc.finalize(space);
  invoke(FillNumbers<Assoc, Value>{assoc}, array);
}

/// As "keys_needed/values_needed lost unfilled negative out_of_order".
inline std::string figures_of(AssocStatus const& status) {
  return fmt::format("{}/{} {} {} {} {}", status.keys_needed, status.values_needed, status.lost, status.unfilled,
                     status.negative, status.out_of_order);
}

}  // namespace bitkin::test
