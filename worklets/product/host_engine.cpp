// The back end of the SIMD kernels and of OpenBLAS.

#include "core/dense/blas.hpp"
#include "worklets/product/engine_on.hpp"
#include "worklets/product/simd/kernels.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/detail/zeroed_array.hpp>

#include <mutex>

namespace bitkin::product_detail {
namespace {

class HostBackEnd {
 public:
  static constexpr bool takes_dosages = true;

  struct Scope {
    explicit Scope(HostBackEnd& back_end) : blas(back_end.blas_) {
      if (back_end.task_.plan.uses_dosages) blas.emplace();
    }
    ~Scope() { blas.reset(); }
    Scope(Scope const&) = delete;
    Scope& operator=(Scope const&) = delete;

    std::optional<dense::Blas>& blas;
  };

  explicit HostBackEnd(Task const& task) : task_(task) {}

  static std::shared_ptr<std::byte> allocate(Index bytes) {
    auto const array = std::make_shared<ZeroedArray<std::byte>>(bytes);
    return {array, array->data()};
  }

  template <class Step>
  void for_each(Index rows, Index columns, Step const& step) const {
    for_each_piece({0, rows * columns}, piece_length(rows * columns), task_.threads, [&](Range some) {
      // A local copy cannot alias what the step writes.
      Step const own = step;
      for (Index row = some.begin / columns; row * columns < some.end; ++row) {
        Index const end = min(some.end - row * columns, columns);
        for (Index column = max(some.begin - row * columns, 0); column < end; ++column) own(row, column);
      }
    });
  }

  template <class Step>
  PerColumn<Integer> reduce(Index rows, Index columns, Step const& step) const {
    auto const join = [](Integer& total, Integer more) {
      total = Step::takes_maximum ? std::max(total, more) : total + more;
    };
    PerColumn<Integer> totals;
    std::mutex mutex;
    for_each_piece({0, rows}, piece_length(rows), task_.threads, [&](Range some) {
      Step const own = step;
      PerColumn<Integer> partial;
      for (Index row = some.begin; row < some.end; ++row) {
        for (Index column = 0; column < columns; ++column) join(partial.of[column], own(row, column));
      }
      std::lock_guard const lock(mutex);
      for (Index column = 0; column < columns; ++column) join(totals.of[column], partial.of[column]);
    });
    return totals;
  }

  void upload(void* to, Index rows, Index row_bytes, RowTransfer const& fill) const {
    for_each_piece({0, rows}, ceil_div(256 << 10, row_bytes), task_.threads,
                   [&](Range some) { fill(some, static_cast<std::byte*>(to) + some.begin * row_bytes); });
  }

  void download(void const* from, Index rows, Index row_bytes, RowTransfer const& take) const {
    upload(const_cast<void*>(from), rows, row_bytes, take);
  }

  void multiply([[maybe_unused]] IntegerProduct const& product, std::byte* /*slices*/) const {
#ifdef BITKIN_HAS_SIMD
    multiply_with_simd(product, task_.plan.kernel, task_.threads);
#endif
  }

  void add_product(dense::Matrix const& a, dense::Factor const& b, dense::Matrix const& c) const {
    for_each_piece(
        {0, c.columns}, round_up(ceil_div(c.columns, 2 * Index{host_threads(task_.threads)}), 16), task_.threads,
        [&](Range some) {
          blas_->gemm(1, a, {b.is_transposed ? b.matrix.with_rows(some) : b.matrix.with_columns(some), b.is_transposed},
                      1, c.with_columns(some));
        });
  }

  void wait() const {}

 private:
  Index piece_length(Index rows) const { return rows / (8 * Index{host_threads(task_.threads)}) + 1; }

  Task const& task_;
  std::optional<dense::Blas> blas_;
};

}  // namespace

std::unique_ptr<Engine> make_host_engine(Task task) { return std::make_unique<EngineOn<HostBackEnd>>(std::move(task)); }

}  // namespace bitkin::product_detail
