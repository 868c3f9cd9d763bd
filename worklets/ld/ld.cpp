#include "worklets/genotype/device_choice.hpp"
#include "worklets/ld/band.hpp"
#include "worklets/ld/host_pairs.hpp"
#include "worklets/ld/pruner.hpp"

#include <bitkin/core/any_space.hpp>
#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/genotype_subsets.hpp>

#include <atomic>
#include <deque>
#include <thread>

namespace bitkin {
namespace {

using genotype_detail::MemoryLeft;
using namespace ld_detail;

constexpr genotype_detail::ArgumentCheck require{"ld"};

DeviceChoice choose(AnySpace const& space, GenotypeSource const& genotypes, LdOptions options,
                    void const* result = nullptr) {
  genotype_detail::check_source(require, genotypes);
  require(genotypes.num_samples > 0 && genotypes.num_variants > 0, "there are no genotypes");
  std::vector<void const*> device_data;
  if (genotypes.on_device) device_data.push_back(genotypes.rows);
  if (result != nullptr) device_data.push_back(result);
  // The portable kernel is plain C++ for the host.
  if (options.kernel == GrmKernel::portable && options.device == GrmDevice::automatic) options.device = GrmDevice::cpu;
  DeviceChoice choice = genotype_detail::choose_device(require, genotype_detail::facts_of(space), options, device_data);
  if (choice.on_device && !uses_tensor_cores(choice.kernel))
    throw DeviceError("ld: on a GPU it needs the tensor cores of an NVIDIA one; choose the CPU");
  space.fence("bitkin::ld::inputs");
  return choice;
}

MemoryLeft memory_for(GenotypeSource const& genotypes, Index width, LdOptions const& options) {
  MemoryLeft left(options, fmt::format("ld: windows of {} variants in {} samples", width, genotypes.num_samples));
  left.take(-1, 16 * genotypes.num_variants);
  return left;
}

std::unique_ptr<BandEngine> make_bands(GenotypeSource const& genotypes, Index width, [[maybe_unused]] Index min_height,
                                       DeviceChoice const& device, MemoryLeft left) {
#ifdef BITKIN_HAS_CUDA
  if (device.on_device) return make_gpu_bands(genotypes, width, min_height, device, left);
#endif
  return make_host_bands(genotypes, width, device.kernel, left);
}

void report(LdOptions const& options, Index done, Index all) {
  if (options.progress) options.progress(static_cast<double>(done) / static_cast<double>(all));
}

std::vector<Range> chromosomes_of(VariantPlaces const& places, Index num_variants) {
  require(static_cast<Index>(places.chromosomes.size()) == num_variants &&
              places.positions.size() == places.chromosomes.size(),
          "there are {} chromosomes and {} positions for {} variants", places.chromosomes.size(),
          places.positions.size(), num_variants);
  std::vector<Range> runs;
  for (Index v = 0; v < num_variants; ++v) {
    if (v == 0 || places.chromosomes[v] != places.chromosomes[v - 1]) runs.push_back({v, v});
    require(runs.back().size() == 0 || places.positions[v] >= places.positions[v - 1], "variant {} is out of order", v);
    ++runs.back().end;
  }
  return runs;
}

/// A GPU computes all pairs of a band, which the pruner then looks up.
class BandPairs {
 public:
  explicit BandPairs(std::unique_ptr<BandEngine> engine) : engine_(std::move(engine)) {}

  void prepare(Range window, Index first_new) {
    if (window.end > band_.rows.end) band_ = engine_->compute(first_new / 256 * 256, {});
  }
  VariantTotals const& totals(Index variant) const { return band_.totals(variant); }
  double signed_r2(Index i, Index j) const { return band_(j, i); }

 private:
  std::unique_ptr<BandEngine> engine_;
  Band band_;
};

struct PairsOnDemand : HostPairs {
  using HostPairs::HostPairs;
  void prepare(Range window, Index /*first_new*/) { HostPairs::prepare(window); }
};

/// NaN where the calls give the frequency.
std::vector<double> frequencies_for_pruning(GenotypeSource const& genotypes, int threads) {
  std::vector<double> frequencies = genotypes.frequencies ? genotypes.frequencies->given : std::vector<double>();
  frequencies.resize(genotypes.num_variants, std::nan(""));
  if (!genotypes.read_dosages) return frequencies;
  std::vector<VariantSums> const sums =
      sum_dosages_by_variant(genotypes, std::vector<bool>(genotypes.num_samples), threads);
  for (Index v = 0; v < genotypes.num_variants; ++v)
    frequencies[v] = std::isnan(frequencies[v]) ? sums[v].all.frequency() : frequencies[v];
  return frequencies;
}

/// plink2 keeps a variant that shares no window with another, even if it is constant.
void keep_isolated(Range chromosome, std::vector<Index> const& positions, Pruning const& pruning,
                   std::vector<char>& is_kept) {
  auto const reaches_next = [&](Index v) {
    return v >= chromosome.begin && v + 1 < chromosome.end &&
           (!pruning.is_in_base_pairs || positions[v + 1] - positions[v] <= pruning.window);
  };
  for (Index v = chromosome.begin; v < chromosome.end; ++v) {
    if (!reaches_next(v - 1) && !reaches_next(v)) is_kept[v] = 1;
  }
}

}  // namespace

DeviceChoice ld_matrix(AnySpace const& space, GenotypeSource const& genotypes, LdStatistic statistic, double* square,
                       LdOptions const& options) {
  require(square != nullptr, "the square has no memory");
  bool const is_on_gpu = options.device != GrmDevice::cpu && gpu_holding(square) >= 0;
  DeviceChoice device = choose(space, genotypes, options, is_on_gpu ? square : nullptr);
  ScopedRegion const region("bitkin::ld");
  Index const side = genotypes.num_variants;
  MemoryLeft left = memory_for(genotypes, side, options);
#ifdef BITKIN_HAS_CUDA
  if (is_on_gpu) {
    gpu_square(genotypes, statistic, square, device, left);
    return device;
  }
#endif
  std::unique_ptr<BandEngine> const engine = make_bands(genotypes, side, 1, device, left);
  for (Index first = 0; first < side; first += engine->height()) {
    Band const band = engine->compute(first, {});
    for_each_piece(band.rows, 8, options.threads, [&](Range rows) {
      for (Index column = 0; column < rows.end; ++column) {
        for (Index row = max(rows.begin, column); row < rows.end; ++row)
          square[row * side + column] = square[column * side + row] = statistic_of(band(row, column), statistic);
      }
    });
    report(options, triangle_size(band.rows.end), triangle_size(side));
  }
  return device;
}

DeviceChoice ld_pairs(AnySpace const& space, GenotypeSource const& genotypes, VariantPlaces const& places,
                      LdWindow const& window, std::function<void(std::vector<LdPair> const&)> const& take,
                      LdOptions const& options) {
  require(window.variants >= 2 && window.base_pairs >= 0, "the window holds no pair");
  DeviceChoice device = choose(space, genotypes, options);
  ScopedRegion const region("bitkin::ld");
  Index const all = genotypes.num_variants;
  std::vector<std::int32_t> starts(all);
  Index width = 1;
  for (Range const& chromosome : chromosomes_of(places, all)) {
    for (Index v = chromosome.begin, start = v; v < chromosome.end; ++v) {
      while (v - start >= window.variants || places.positions[v] - places.positions[start] > window.base_pairs) ++start;
      starts[v] = static_cast<std::int32_t>(start);
      width = max(width, v - start + 1);
    }
  }
  MemoryLeft left = memory_for(genotypes, width, options);
  // At worst all pairs of a window and a band are listed, in vectors that may be half empty.
  Index const worst = 2 * Index{sizeof(LdPair)} * width * min(width / 2 + (device.on_device ? 4096 : 256), all);
  Index const for_pairs = min(worst, max(left.host_memory / 2, 32 * mebibyte));
  left.take(-1, for_pairs + 16 * mebibyte);
  std::unique_ptr<BandEngine> const engine = make_bands(genotypes, width, 1, device, left);
  // A variant's pairs wait here until the bands have passed its window.
  std::deque<std::vector<LdPair>> waiting;
  Index first_waiting = 0;
  for (Index first = 0; first < all; first += engine->height()) {
    Band const band = engine->compute(first, starts);
    waiting.resize(band.rows.end - first_waiting);
    for_each_piece({first_waiting, band.rows.end}, 16, options.threads, [&](Range columns) {
      for (Index row = max(first, columns.begin + 1); row < band.rows.end && starts[row] < columns.end; ++row) {
        for (Index column = max(columns.begin, starts[row]); column < min(columns.end, row); ++column) {
          double const value = band(row, column);
          if (!(std::abs(value) >= window.min_r2 * (1 - 0x1p-44))) continue;
          waiting[column - first_waiting].push_back(
              {static_cast<std::int32_t>(column), static_cast<std::int32_t>(row), std::abs(value), value < 0});
        }
      }
    });
    Index held = 0;
    for (std::vector<LdPair> const& own : waiting) held += static_cast<Index>(own.capacity() * sizeof(LdPair));
    if (held > for_pairs) {
      left.take(-1, max(2 * worst, left.host_memory) + 1);
      left.check();
    }
    std::vector<LdPair> batch;
    for (Index const end = band.rows.end < all ? starts[band.rows.end] : all; first_waiting < end;
         waiting.pop_front()) {
      batch.insert(batch.end(), waiting.front().begin(), waiting.front().end());
      if ((++first_waiting == end && !batch.empty()) || batch.size() >= 1 << 18) take(std::exchange(batch, {}));
    }
    report(options, band.rows.end, all);
  }
  return device;
}

PruningResult prune(AnySpace const& space, GenotypeSource const& genotypes, VariantPlaces const& places,
                    Pruning const& pruning, LdOptions const& options) {
  require(pruning.max_r2 >= 0 && pruning.max_r2 < 1, "the limit of r squared must be at least 0 and below 1");
  require(pruning.order == 1 || pruning.order == 2, "the order is 1 or 2");
  require(pruning.is_in_base_pairs ? pruning.window >= 1 && pruning.step == 1
                                   : pruning.window >= 2 && pruning.step >= 1 && pruning.step <= pruning.window,
          "a window has at least two variants, and the step is at most the window, or 1 for a window in kb");
  PruningResult result{choose(space, genotypes, options)};
  ScopedRegion const region("bitkin::prune");
  std::vector<Range> const chromosomes = chromosomes_of(places, genotypes.num_variants);
  Index width = 1;
  for (Range const& chromosome : chromosomes)
    for_each_window(chromosome, places.positions, pruning,
                    [&](Range window, Index) { width = max(width, window.size()); });
  MemoryLeft left = memory_for(genotypes, width, options);
  std::vector<double> frequencies = frequencies_for_pruning(genotypes, options.threads);
  std::vector<char> is_kept(genotypes.num_variants);
  std::atomic<Index> done = 0;
  auto const prune_one = [&, caller = std::this_thread::get_id()](auto& pairs, Range chromosome) {
    Pruner pruner(pairs, genotypes.num_samples, pruning, frequencies.data(), is_kept.data());
    Index reported = chromosome.begin;
    for_each_window(chromosome, places.positions, pruning, [&](Range window, Index first_new) {
      pruner.visit(window, first_new);
      if (window.end - reported < 1024) return;
      done += window.end - std::exchange(reported, window.end);
      if (std::this_thread::get_id() == caller) report(options, done, genotypes.num_variants);
    });
    keep_isolated(chromosome, places.positions, pruning, is_kept);
  };

  if (result.on_device) {
    BandPairs pairs(make_bands(genotypes, width, width + 256, result, left));
    for (Range const& chromosome : chromosomes) prune_one(pairs, chromosome);
  } else {
    // Each thread takes whole chromosomes.
    Index const each = HostPairs::bytes(genotypes.num_samples, width);
    auto const threads = static_cast<int>(std::clamp<Index>(left.host_memory / each, 1, host_threads(options.threads)));
    left.take(-1, each);
    left.check();
    for_each_tile(static_cast<Index>(chromosomes.size()), threads, [&](Index c) {
      PairsOnDemand pairs(genotypes, min(width, chromosomes[c].size()), result.kernel, 1);
      prune_one(pairs, chromosomes[c]);
    });
  }
  result.is_kept.assign(is_kept.begin(), is_kept.end());
  return result;
}

}  // namespace bitkin
