#include "benchmarks/product/ld_cases.hpp"

#include "benchmarks/grm/command_files.hpp"
#include "benchmarks/harness/memory.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/worklets/derived_grm.hpp>
#include <bitkin/worklets/genomes.hpp>
#include <bitkin/worklets/grm.hpp>
#include <bitkin/worklets/ld.hpp>

#include <set>

namespace bitkin::bench {
namespace {

using Host = Kokkos::DefaultHostExecutionSpace;
using Genomes = GenotypeMatrix<Kokkos::HostSpace>;

constexpr int chromosomes = 20;

/// The offspring of 250 individuals that have drifted for 50 generations, with 20 Morgans and 1% missing.
Genomes linked_genomes(Index samples, Index variants) {
  std::vector<double> frequencies(variants);
  for (Index v = 0; v < variants; ++v) frequencies[v] = 0.1 + 0.4 * static_cast<double>(v * 37 % 101) / 100;
  Population population(Host(), GeneticMap::uniform(variants, chromosomes, 20), 250, frequencies, {});
  for (int generation = 0; generation < 50; ++generation) population.advance(250);
  population.advance(samples);
  Genomes genomes = population.genotypes({0.01});
  Host().fence();
  return genomes;
}

double plain_r2(GenotypeSource const& source, Index i, Index j) {
  auto const call = [&](Index v, Index s) { return call_of_code(code_at(source.rows[v * source.pitch() + s / 4], s)); };
  std::array<double, 6> sums{};
  for (Index s = 0; s < source.num_samples; ++s) {
    int const x = call(i, s);
    int const y = call(j, s);
    std::array const terms{1, x, y, x * x, y * y, x * y};
    for (std::size_t k = 0; k < sums.size() && x != missing_call && y != missing_call; ++k) sums[k] += terms[k];
  }
  auto const [n, x, y, xx, yy, xy] = sums;
  return std::pow(n * xy - x * y, 2) / ((n * xx - x * x) * (n * yy - y * y));
}

Trial square_trial(Index samples, Index variants, DeviceOptions const& options) {
  Genomes const genomes = linked_genomes(samples, variants);
  Memory const memory = options.gpu >= 0 ? Memory::device : Memory::pageable;
  GenotypeSource source = genomes.source();
  Bytes const rows = options.gpu >= 0 ? allocate(memory, variants * source.pitch()) : nullptr;
  if (rows) {
    copy_bytes(rows.get(), source.rows, variants * source.pitch());
    source = {samples, variants, reinterpret_cast<std::uint8_t const*>(rows.get()), true};
  }
  Bytes const square = allocate(memory, 8 * variants * variants);
  auto const run = [source, rows, square, options] {
    ld_matrix(Kokkos::DefaultExecutionSpace(), source, LdStatistic::r2, reinterpret_cast<double*>(square.get()),
              {options});
  };
  auto const check = [=] {
    for (Index probe = 0; probe < 200; ++probe) {
      Index const i = probe * (variants - 1) / 199;
      Index const j = probe % 2 == 0 ? max(i - 3, 0) : probe * 7919 % variants;
      double found = 0;
      std::byte const* const place = square.get() + 8 * (i * variants + j);
      rows ? copy_bytes(&found, place, 8) : void(std::memcpy(&found, place, 8));
      double const expected = plain_r2(genomes.source(), i, j);
      if (std::isnan(expected) ? !std::isnan(found) : !(std::abs(found - expected) < 1e-12))
        throw Error("r2 of variants {} and {} is {}, not {}", i, j, found, expected);
    }
  };
  return {run, check};
}

struct GenomeFiles : ScratchFolder {
  GenomeFiles(Index samples, Index variants) : genomes(linked_genomes(samples, variants)) {
    GenotypeSource const source = genomes.source();
    std::ofstream fam(path("in.fam"));
    std::ofstream bim(path("in.bim"));
    std::ofstream bed(path("in.bed"), std::ios::binary);
    for (Index s = 0; s < samples; ++s) fam << fmt::format("0 s{} 0 0 0 -9\n", s);
    bed << "\x6c\x1b\x01";
    for (Index v = 0; v < variants; ++v) {
      bim << fmt::format("{} {} 0 {} A G\n", 1 + v * chromosomes / variants, v, v + 1);
      bed.write(reinterpret_cast<char const*>(source.rows + v * source.pitch()), bed_bytes(samples));
    }
    if (!fam.flush() || !bim.flush() || !bed.flush()) throw Error("cannot write " + path("in.bed"));
    sync();
  }

  Genomes genomes;
};

/// Kept neighbours must not conflict, and there must be many of them.
Trial pruning_trial(std::shared_ptr<GenomeFiles> const& files, Words words) {
  words.insert(words.end(), {"--bfile", files->path("in"), "--out", files->path("out")});
  auto const describe = [files] {
    std::ifstream list(files->path("out.prune.in"));
    std::vector<Index> const kept{std::istream_iterator<Index>(list), {}};
    GenotypeSource const source = files->genomes.source();
    if (20 * static_cast<Index>(kept.size()) < source.num_variants / 2)
      throw Error("only {} variants were kept", kept.size());
    for (std::size_t at = 1; at < kept.size(); at += kept.size() / 100 + 1) {
      bool const are_close = kept[at] - kept[at - 1] < 40 && kept[at] * chromosomes / source.num_variants ==
                                                                 kept[at - 1] * chromosomes / source.num_variants;
      if (are_close && plain_r2(source, kept[at - 1], kept[at]) > 0.2 + 1e-12)
        throw Error("variant {} was kept in conflict", kept[at]);
    }
    return fmt::format("{} variants kept", kept.size());
  };
  return {[=] { execute(words, files->path("transcript")); }, describe, describe};
}

Trial unrelated_trial(Index samples, Index variants, Words const& flags) {
  Cohort cohort(samples, variants, {0.01});
  std::vector<GrmPair> const planted = cohort.plant_relatives();
  auto const files = std::make_shared<Files>(cohort);
  auto const running = [&](Words words) {
    words.insert(words.begin(), bitkin_command());
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), {"--bfile", files->path("in"), "--out", files->path("out")});
    return [=] { execute(words, files->path("transcript")); };
  };
  auto const check = [=] {
    std::ifstream list(files->path("out.king.cutoff.out.id"));
    std::set<std::string> const removed{std::istream_iterator<std::string>(list), {}};
    auto const is_removed = [&](Index s) { return removed.count(fmt::format("s{}", s)) > 0; };
    // The pairs are disjoint, and one in four is of the third degree.
    auto const parted = static_cast<double>(std::count_if(planted.begin(), planted.end(), [&](GrmPair const& pair) {
      return is_removed(pair.row) != is_removed(pair.column);
    }));
    if (std::abs(parted / static_cast<double>(planted.size()) - 0.75) > 0.05)
      throw Error("{} of {} pairs were parted", parted, planted.size());
  };
  auto const check_table = [=] {
    std::ifstream table(files->path("out.kin0"));
    if (std::count(std::istreambuf_iterator<char>(table), {}, '\n') <= static_cast<Index>(planted.size()) * 3 / 4)
      throw Error("the KING table lacks relatives");
  };
  return in_turn_with({running({"grm", "--method", "king", "--cutoff", "0.0442"}), check_table},
                      {running({"unrelated"}), check});
}

/// Both deliver tiles with their counts, and write nothing.
Trial loco_trial(Index samples, Index variants, DeviceOptions const& device) {
  auto const cohort = std::make_shared<Cohort>(samples, variants, CohortShape{0.01});
  GrmOptions options;
  static_cast<DeviceOptions&>(options) = device;
  std::vector<int> chromosome_of(variants);
  for (Index v = 0; v < variants; ++v) chromosome_of[v] = static_cast<int>(v * 22 / variants);
  // The sum of G N at one pair, over the matrices that were delivered.
  auto const sums = std::make_shared<std::array<double, 2>>();
  auto const output = [&](int which) {
    GrmOutput own = grm_tiles(GrmLayout::triangle, [=](GrmTile const& tile) {
      if (tile.rows.end == samples && tile.columns.begin == 0)
        (*sums)[which] += tile(samples - 1, 0) * tile.counts[tile.position(samples - 1, 0)];
    });
    own.tiles_have_counts = own.whole_rows = true;
    return own;
  };
  auto const whole = [=, one = output(0)] {
    (*sums)[0] = 0;
    grm(Kokkos::DefaultExecutionSpace(), cohort->source(), one, options);
  };
  auto const each = [=, all = std::vector(22, output(1))] {
    (*sums)[1] = 0;
    loco_grm(Kokkos::DefaultExecutionSpace(), cohort->source(), chromosome_of, all, options);
  };
  auto const check = [=] {
    if (!(std::abs((*sums)[1] - 21 * (*sums)[0]) < 1e-6))
      throw Error("the matrices add up to {}, not 21 x {}", (*sums)[1], (*sums)[0]);
  };
  return in_turn_with({whole, check}, {each, check});
}

}  // namespace

void add_ld_cases(Cases& cases, DeviceOptions const& options, bool is_quick) {
  bool const on_gpu = options.gpu >= 0;
  std::string const threads = std::to_string(host_threads(options.threads));
  std::string const device = on_gpu ? std::to_string(options.gpu) : "cpu";
  auto const add = [&](std::string const& name, Index samples, Index variants, double target_ms, auto const& prepare) {
    if (is_quick) std::tie(samples, variants) = std::pair(600, name.find("unrelated") == 0 ? 20000 : 2000);
    cases.push_back({fmt::format("{}/{}x{}", name, samples, variants), [=] { return prepare(samples, variants); },
                     name.find("plink2") != std::string::npos ? why_no_plink2() : "", "",
                     is_quick || !on_gpu ? 0 : target_ms});
  };
  std::string const where = on_gpu ? "gpu" : "cpu";
  add("r2/" + where + "/all", on_gpu ? 100000 : 5000, on_gpu ? 20000 : 5000, 60,
      [=](Index samples, Index variants) { return square_trial(samples, variants, options); });

  auto const add_pruning = [&](std::string const& name, Index samples, Index variants, Words words) {
    words.insert(words.end(), {"--threads", threads});
    add("prune/" + name, samples, variants, samples > 5000 ? 5000 : 0,
        [=](Index n, Index m) { return pruning_trial(std::make_shared<GenomeFiles>(n, m), words); });
  };
  if (on_gpu)
    add_pruning("gpu/1000/order_2", 500000, 100000,
                {bitkin_command(), "ld", "--indep-pairwise", "1000", "50", "0.2", "--device", device});
  for (auto const& [window, step] : {std::pair<std::string, std::string>("1000", "50"), {"50", "5"}}) {
    for (std::string const order : {"1", "2"}) {
      add_pruning(
          fmt::format("cpu/{}/order_{}", window, order), 5000, 50000,
          {bitkin_command(), "ld", "--indep-pairwise", window, step, "0.2", "--indep-order", order, "--device", "cpu"});
    }
    // Debian's plink2 has only this order.
    add_pruning(fmt::format("plink2/{}/order_1", window), 5000, 50000,
                {"plink2", "--indep-pairwise", window, step, "0.2"});
  }
  add("unrelated/" + where + "/king", on_gpu ? 500000 : 5000, on_gpu ? 100000 : 50000, 0,
      [=](Index samples, Index variants) {
        return unrelated_trial(samples, variants, {"--device", device, "--threads", threads});
      });
  add("loco/" + where + "/gcta", on_gpu ? 10000 : 3000, on_gpu ? 1000000 : 40000, 0,
      [=](Index samples, Index variants) { return loco_trial(samples, variants, options); });
}

}  // namespace bitkin::bench
