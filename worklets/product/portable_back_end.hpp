#pragma once

#include "core/array/buffer.hpp"
#include "worklets/product/engine_on.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/kokkos_bridge.hpp>

namespace bitkin::product_detail {

struct MultiplyVariant {
  static constexpr char const* label = "bitkin::product::multiply_variant";
  IntegerProduct product;

  KOKKOS_FUNCTION void operator()(Index v, Index column) const {
    Integer of_dosages = 0;
    Integer of_missing = 0;
    for (Index s = 0; s < product.num_samples; ++s) {
      std::uint32_t const code = code_at(product.rows[v * product.pitch() + s / 4], s);
      of_dosages += dosage_of_code(code) * product.of_samples(s, column);
      of_missing += Integer{code == missing_code} * product.of_samples(s, column);
    }
    product.of_dosages(v, column) += of_dosages;
    product.of_missing(v, column) += of_missing;
  }
};

/// Takes the 16 samples of one word.
struct MultiplySamples {
  static constexpr char const* label = "bitkin::product::multiply_samples";
  IntegerProduct product;

  KOKKOS_FUNCTION void operator()(Index word, Index column) const {
    Integer sums[samples_per_word] = {};
    for (Index v = 0; v < product.num_variants; ++v) {
      std::uint32_t const codes = reinterpret_cast<std::uint32_t const*>(product.rows + v * product.pitch())[word];
      Integer const step = product.of_dosages(v, column);
      Integer const terms[] = {2 * step, product.of_missing(v, column), step, 0};
      BITKIN_UNROLL
      for (int s = 0; s < samples_per_word; ++s) sums[s] += terms[code_at(codes, s)];
    }
    for (Index s = 0; s < min(samples_per_word, product.num_samples - word * samples_per_word); ++s)
      product.of_samples(word * samples_per_word + s, column) += sums[s];
  }
};

template <class Step>
struct EachEntry {
  Step step;
  Index columns;

  KOKKOS_FUNCTION void operator()(Index at) const { step(at / columns, at % columns); }
};

template <class Step>
struct ReduceColumn {
  Step step;
  Index column;

  KOKKOS_FUNCTION void operator()(Index row, Integer& total) const {
    Integer const more = step(row, column);
    total = !Step::takes_maximum ? total + more : more > total ? more : total;
  }
};

/// Runs every step as a Kokkos kernel on one execution space instance.
template <class Space>
class PortableBackEnd {
 public:
  static constexpr bool takes_dosages = false;

  struct Scope {
    explicit Scope(PortableBackEnd const& own) : back_end(own) {}
    ~Scope() { back_end.wait(); }
    Scope(Scope const&) = delete;
    Scope& operator=(Scope const&) = delete;

    PortableBackEnd const& back_end;
  };

  PortableBackEnd(Task const& task, Space const& space) : task_(task), space_(space) {}

  std::shared_ptr<std::byte> allocate(Index bytes) const {
    auto const buffer = std::make_shared<detail::Buffer<std::byte>>(space_, bytes);
    return {buffer, buffer->data()};
  }

  template <class Step>
  void for_each(Index rows, Index columns, Step const& step) const {
    Kokkos::parallel_for(Step::label, range_policy(space_, rows * columns), EachEntry<Step>{step, columns});
  }

  template <class Step>
  PerColumn<Integer> reduce(Index rows, Index columns, Step const& step) const {
    using Reducer = std::conditional_t<Step::takes_maximum, Kokkos::Max<Integer>, Kokkos::Sum<Integer>>;
    PerColumn<Integer> totals;
    for (Index c = 0; c < columns; ++c)
      Kokkos::parallel_reduce(Step::label, range_policy(space_, rows), ReduceColumn<Step>{step, c},
                              Reducer(totals.of[c]));
    return totals;
  }

  void upload(void* to, Index rows, Index row_bytes, RowTransfer const& fill) const {
    for_each_stage(static_cast<std::byte*>(to), rows, row_bytes, [&](Range some, std::byte* own, std::byte* on_host) {
      run(fill, some, row_bytes, on_host);
      if (is_gpu<Space>) detail::upload_values(space_, own, on_host, some.size() * row_bytes);
    });
  }

  void download(void const* from, Index rows, Index row_bytes, RowTransfer const& take) const {
    for_each_stage(static_cast<std::byte*>(const_cast<void*>(from)), rows, row_bytes,
                   [&](Range some, std::byte* own, std::byte* on_host) {
                     if (is_gpu<Space>) detail::download_values(space_, on_host, own, some.size() * row_bytes);
                     run(take, some, row_bytes, on_host);
                   });
  }

  void multiply(IntegerProduct const& product, std::byte* /*slices*/) const {
    if (product.is_transposed) return for_each(product.num_variants, product.columns(), MultiplyVariant{product});
    for_each(ceil_div(product.num_samples, samples_per_word), product.columns(), MultiplySamples{product});
  }

  void wait() const { fence(space_, "bitkin::product::portable"); }

 private:
  /// Calls visit(some rows, their place in `data`, their place on the host).
  template <class Visit>
  void for_each_stage(std::byte* data, Index rows, Index row_bytes, Visit const& visit) const {
    wait();
    Index const height = min(task_.ring_bytes() / 2 / row_bytes, rows);
    std::vector<std::byte> staged(is_gpu<Space> ? height * row_bytes : 0);
    for (Range some; some.end < rows; some.begin = some.end) {
      some.end = min(some.begin + height, rows);
      std::byte* const own = data + some.begin * row_bytes;
      visit(some, own, is_gpu<Space> ? staged.data() : own);
    }
  }

  void run(RowTransfer const& transfer, Range rows, Index row_bytes, std::byte* data) const {
    for_each_piece(rows, ceil_div(256 << 10, row_bytes), task_.threads,
                   [&](Range some) { transfer(some, data + (some.begin - rows.begin) * row_bytes); });
  }

  Task const& task_;
  Space space_;
};

}  // namespace bitkin::product_detail
