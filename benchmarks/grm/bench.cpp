#include "benchmarks/grm/bench.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/grm.hpp>

#ifdef BITKIN_HAS_CUDA
#include "core/cuda/runtime.hpp"
#endif

#include <algorithm>
#include <cstring>

namespace bitkin::bench {

Cohort& GrmBench::cohort(CohortShape const& shape) {
  return cohorts_.try_emplace(shape, samples, variants, shape).first->second;
}

GenotypeSource GrmBench::source_in(Memory memory, CohortShape const& shape) {
  Cohort const& original = cohort(shape);
  GenotypeSource source = original.source();
  if (memory == Memory::pageable) return source;
  Bytes& copy = copies_[{memory, shape}];
  if (!copy) {
    copy = allocate(memory, original.bytes());
    copy_bytes(copy.get(), source.rows, original.bytes());
  }
  source.rows = reinterpret_cast<std::uint8_t const*>(copy.get());
  source.on_device = memory == Memory::device;
  return source;
}

Trial GrmBench::product(GrmOptions const& chosen, Memory memory, Result result, CohortShape const& shape) {
  bool const square = result == Result::float64_square;
  bool const is_float = result == Result::float32_triangle;
  bool const with_counts = counts_pair_by_pair(chosen.method) && result != Result::tiles;
  Index const entries = square ? samples * samples : triangle_size(samples);
  Index const value_bytes = entries * (is_float ? 4 : 8);
  Index const bytes = value_bytes + (with_counts ? 4 * entries : 0);
  Bytes const buffer = allocate(memory, bytes);
  GenotypeSource const source = source_in(memory, shape);
  GrmOutput output{square ? GrmLayout::square : GrmLayout::triangle, buffer.get(), is_float, samples,
                   memory == Memory::device};
  if (with_counts) output.counts = reinterpret_cast<std::int32_t*>(buffer.get() + value_bytes);
  if (result == Result::tiles) {
    output.callback = [triangle = static_cast<double*>(output.data), threads = chosen.threads](GrmTile const& tile) {
      for_each_piece(tile.rows, 16, threads, [&](Range rows) {
        for (Index row = rows.begin; row < rows.end; ++row) {
          std::copy_n(&tile(row, tile.columns.begin), tile.length_in_triangle(row),
                      triangle + triangle_size(row) + tile.columns.begin);
        }
      });
    };
  }
  auto const run = [=] { grm(Kokkos::DefaultExecutionSpace(), source, output, chosen); };
  auto const check = [this, buffer, memory, bytes, value_bytes, square, is_float, shape, method = chosen.method] {
    Bytes const host = memory == Memory::device ? allocate(Memory::pageable, bytes) : buffer;
    if (host != buffer) copy_bytes(host.get(), buffer.get(), bytes);
    auto const at = [&](Index i, Index j) { return square ? i * samples + j : triangle_size(max(i, j)) + min(i, j); };
    auto const value = [&](Index i, Index j) {
      return is_float ? reinterpret_cast<float const*>(host.get())[at(i, j)]
                      : reinterpret_cast<double const*>(host.get())[at(i, j)];
    };
    auto const count = [&](Index i, Index j) {
      return reinterpret_cast<std::int32_t const*>(host.get() + value_bytes)[at(i, j)];
    };
    bool const exact = !is_float || (method == GrmMethod::raw && 4 * variants <= 1 << 24);
    cohort(shape).check(method, value, exact ? 0 : 1e-7, bytes > value_bytes ? count : Cohort::Entries());
  };
  return {run, check};
}

void add_targets(GrmBench& bench) {
  auto const add = [&](std::string name, double target_ms, GrmOptions const& options, Memory memory,
                       Result result = Result::float64_triangle, CohortShape const& shape = {}) {
    auto const prepare = [=, &bench] { return bench.product(options, memory, result, shape); };
    bench.cases.push_back(
        {std::move(name), prepare, why_unavailable(options.kernel, bench.plan.gpu), "", bench.target(target_ms)});
  };
  GrmOptions const raw = bench.options;
  GrmOptions vanraden = raw;
  vanraden.method = GrmMethod::vanraden;
  GrmOptions gcta = raw;
  gcta.method = GrmMethod::gcta;
  GrmOptions king = raw;
  king.method = GrmMethod::king;

  if (bench.plan.gpu >= 0) {
    GrmOptions options = raw;
    options.kernel = GrmKernel::wgmma;
    add("device/raw/wgmma", 22, options, Memory::device);
    options.kernel = GrmKernel::int8;
    add("device/raw/int8", 100, options, Memory::device);
    for (GrmKernel const kernel : {GrmKernel::mma, GrmKernel::wmma}) {
      options.kernel = kernel;
      options.shape = "";
      GrmPlan const usual = plan_grm(Kokkos::DefaultExecutionSpace(), GenotypeSource{}, GrmOutput{}, options);
      for (std::string const& shape : grm_shapes()) {
        options.shape = shape;
        double const target_ms = !usual.team_policy || shape != usual.shape ? 0 : kernel == GrmKernel::mma ? 50 : 115;
        add(fmt::format("device/raw/{}{}{}", name_of(kernel), usual.team_policy ? "/team_policy/" : "/plain_launch/",
                        shape),
            target_ms, options, Memory::device);
      }
    }
    add("device/vanraden", 0, vanraden, Memory::device);
    add("device/vanraden/missing", 150, vanraden, Memory::device, Result::float64_triangle, {0.01});
    add("device/gcta", 70, gcta, Memory::device);
    add("device/gcta/missing", 120, gcta, Memory::device, Result::float64_triangle, {0.01});
    for (auto const& [name, cohort] : {std::pair{"missing_2", CohortShape{0.02}},
                                       {"missing_10", {0.1}},
                                       {"missing_45", {0.45}},
                                       {"two_chips", {0.002, CohortShape::array, true}},
                                       {"sequence", {0.001, CohortShape::sequence}},
                                       {"sequence_missing_10", {0.1, CohortShape::sequence}}}) {
      add(fmt::format("device/vanraden/{}", name), 250, vanraden, Memory::device, Result::float64_triangle, cohort);
      add(fmt::format("device/gcta/{}", name), 250, gcta, Memory::device, Result::float64_triangle, cohort);
    }
    add("device/king/missing", 75, king, Memory::device, Result::float64_triangle, {0.01});
    add("pinned/raw/float32", 60, raw, Memory::pinned, Result::float32_triangle);
    add("pinned/raw/float64", 60, raw, Memory::pinned);
    add("pinned/vanraden/float64", 60, vanraden, Memory::pinned);
#ifdef BITKIN_HAS_CUBLAS
    add_gpu_baselines(bench);
#endif
  }
  add("pageable/raw/square", 110, raw, Memory::pageable, Result::float64_square);
  add("pageable/vanraden/square", 110, vanraden, Memory::pageable, Result::float64_square);
  add("pageable/gcta/square/missing", 0, gcta, Memory::pageable, Result::float64_square, {0.01});
  add("pageable/king/square/missing", 0, king, Memory::pageable, Result::float64_square, {0.01});
  vanraden.workspace.reset();
  add("pageable/vanraden/square/no_workspace", 0, vanraden, Memory::pageable, Result::float64_square);
}

}  // namespace bitkin::bench
