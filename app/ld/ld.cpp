#include "app/batch/analysis.hpp"
#include "app/cli/flag_group.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "io/text/lines.hpp"

#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/ld_files.hpp>

#include <cmath>
#include <unordered_set>

namespace bitkin::app {
namespace {

struct LdFlags : AnalysisFlags {
  bool wants_r2 = false;
  bool wants_r = false;
  std::string format = "vcor";
  bool plots = false;
  LdWindow window;
  double window_kb = 1000;
  std::vector<std::string> pruning_words;
  Index order = Pruning().order;
  bool allows_few = false;

  bool prunes() const { return !pruning_words.empty(); }
  LdStatistic statistic() const { return wants_r ? LdStatistic::r : LdStatistic::r2; }
};

Index base_pairs_in(double kb) { return static_cast<Index>(kb * 1000 * (1 + 0x1p-44)); }

/// WINDOW[kb] [STEP] R2, where kb may be a word of its own.
Pruning pruning_of(LdFlags const& flags) try {
  std::vector<std::string> words = flags.pruning_words;
  if (words.size() > 1 && io::equal_ignoring_case(words[1], "kb")) {
    words[0] += "kb";
    words.erase(words.begin() + 1);
  }
  if (words.size() != 2 && words.size() != 3) throw InputError("expected WINDOW[kb] [STEP] R2");
  Pruning pruning;
  std::size_t const unit = io::lower_case(words[0]).rfind("kb");
  pruning.is_in_base_pairs = unit != std::string::npos && unit + 2 == words[0].size();
  pruning.window = pruning.is_in_base_pairs ? base_pairs_in(number_between(words[0].substr(0, unit), 0.001, 1e12))
                                            : count_between(words[0], 2, max_variants);
  if (words.size() == 3)
    pruning.step = count_between(words[1], 1, pruning.is_in_base_pairs ? max_variants : pruning.window);
  if (pruning.is_in_base_pairs && pruning.step > 1) throw InputError("with a window in kb the step must be 1");
  pruning.max_r2 = number_between(words.back(), 0, 1);
  if (pruning.max_r2 == 1) throw InputError("the limit of r2 must be below 1");
  pruning.order = static_cast<int>(flags.order);
  return pruning;
} catch (InputError const& error) {
  throw InputError("--indep-pairwise: {}", error.what());
}

void require_unique_ids(io::VariantTable const& variants, bool were_named) {
  std::unordered_set<std::string_view> seen(variants.size());
  for (Index v = 0; v < variants.size(); ++v) {
    if (seen.insert(variants.id_of(v)).second) continue;
    throw InputError("several variants have the ID {}; {}", io::quoted_text(variants.id_of(v)),
                     were_named ? "add $r and $a to --set-all-var-ids, or leave them out with --exclude"
                                : "name them with --set-all-var-ids '@:#:$r:$a', here and in later commands");
  }
}

class LdCommand {
 public:
  LdCommand(BatchJob& job, LdFlags const& flags, CommonFlags const& common)
      : flags_(flags),
        pruning_(flags.prunes() ? pruning_of(flags) : Pruning()),
        threads_(common.threads),
        reporter_(common),
        analysis_(job, reporter_, flags, common, extensions(), {}) {}

  void run() {
    analysis_.choose_device();
    data_ = analysis_.read({true, false});
    if (data_.on_x_y_or_mt > 0 && flags_.prunes())
      reporter_.note("The variants on X, Y and MT are in neither list; plink2 prunes X too.");
    io::Indices placed = io::variants_for_ld(reporter_, data_.variants);
    data_.variants.keep(placed);
    data_.genotypes = with_variants(data_.genotypes, std::move(placed));
    require_unique_ids(data_.variants, !flags_.input.filters.id_template.empty());
    bool const uses_kb = flags_.prunes() ? pruning_.is_in_base_pairs : flags_.format == "vcor";
    VariantPlaces const places = io::places_for_ld(reporter_, data_.variants, uses_kb);
    data_.genotypes = io::samples_for_ld(reporter_, data_.genotypes, data_.pedigree, flags_.input.filters.nonfounders,
                                         flags_.prunes() && !flags_.allows_few ? io::enough_founders_to_prune : 2);
    if (flags_.plots && data_.variants.size() > io::max_plotted_variants) {
      throw InputError("--plot takes up to {} variants, not {}; choose a region with --chr, --from-bp and --to-bp",
                       io::max_plotted_variants, data_.variants.size());
    }
    analysis_.within_memory([&](DeviceOptions const& limits) {
      if (!analysis_.is_first()) return;
      LdOptions const options{limits, [this](double share) { reporter_.progress(share); }};
      if (flags_.prunes()) return write_pruned(places, options);
      if (flags_.format == "vcor") write_pairs(places, options);
      if (flags_.format == "npy" || flags_.plots) write_square(options);
    });
    reporter_.end_stage("computing");
    analysis_.commit(flags_.format == "npy" ? std::vector<std::string>{".id"} : std::vector<std::string>());
  }

 private:
  std::vector<std::string> extensions() const {
    using Names = std::vector<std::string>;
    Names names = flags_.prunes()          ? Names{".prune.in", ".prune.out"}
                  : flags_.format == "npy" ? Names{".npy", ".npy.vars"}
                                           : Names{".vcor"};
    if (flags_.plots) names.emplace_back(".ld.svg");
    return names;
  }

  void write_pruned(VariantPlaces const& places, LdOptions const& options) {
    PruningResult const result = prune(default_space(), data_.genotypes, places, pruning_, options);
    std::string lists[2];
    for (Index v = 0; v < data_.variants.size(); ++v)
      lists[result.is_kept[v] ? 0 : 1].append(data_.variants.id_of(v)) += '\n';
    analysis_.file(".prune.in").append(lists[0]);
    analysis_.file(".prune.out").append(lists[1]);
    reporter_.note("Kept {} of {} variants, in order {}, on {}.",
                   std::count(result.is_kept.begin(), result.is_kept.end(), true), result.is_kept.size(),
                   pruning_.order, result.device_name);
  }

  void write_pairs(VariantPlaces const& places, LdOptions const& options) {
    LdWindow window = flags_.window;
    window.base_pairs = base_pairs_in(flags_.window_kb);
    io::OutputFile& file = analysis_.file(".vcor");
    file.append(io::vcor_header(flags_.statistic()));
    std::size_t count = 0;
    auto const write = [&](std::vector<LdPair> const& pairs) {
      io::write_vcor(file, data_.variants, pairs, flags_.statistic(), threads_);
      count += pairs.size();
    };
    DeviceChoice const device = ld_pairs(default_space(), data_.genotypes, places, window, write, options);
    reporter_.note("{} pairs within the window have an r2 of at least {:g}; computed on {}.", count, window.min_r2,
                   device.device_name);
  }

  void write_square(LdOptions options) {
    Index const side = data_.variants.size();
    Index const bytes = side * side * Index{sizeof(double)};
    // ld_matrix needs room for the genotypes' bit planes and for a band of rows.
    Index const beside = 4 * side * data_.genotypes.pitch() + 8192 * side + 64 * mebibyte;
    if (bytes + beside > options.host_memory)
      throw MemoryError("the variants", false, static_cast<double>(bytes + beside), options.host_memory);
    options.host_memory -= bytes;
    std::unique_ptr<double[]> const square(new double[side * side]);
    DeviceChoice const device = ld_matrix(default_space(), data_.genotypes, flags_.statistic(), square.get(), options);
    if (flags_.plots)
      analysis_.file(".ld.svg").append(io::ld_picture(data_.variants, square.get(), flags_.statistic()));
    if (flags_.format != "npy") return;
    reporter_.note("Computed all pairs of {} variants on {}.", side, device.device_name);
    if (auto const count = std::count_if(&square[0], &square[side * side], [](double x) { return std::isnan(x); });
        count > 0)
      reporter_.warn("{} entries are NaN, because a variant is constant; --mac leaves most of those out.", count);
    io::write_ld_matrix(analysis_.file(".npy"), analysis_.file(".npy.vars"), data_.variants, square.get());
  }

  LdFlags const& flags_;
  Pruning pruning_;
  int threads_;
  Reporter reporter_;
  Analysis analysis_;
  io::FilteredData data_;
};

void declare(CLI::App& parser, LdFlags& flags) {
  FlagGroup const pruning{parser, "Pruning"};
  CLI::Option* const prunes = pruning.add("--indep-pairwise", "WINDOW[kb] [STEP] R2", flags.pruning_words,
                                          "Write PREFIX.prune.in and .prune.out, as plink2 does");
  pruning.add_count("--indep-order", "1|2", flags.order, 1, 2, "1 is plink 1.9's, and 2 current plink2's [2]")
      ->needs(prunes);
  pruning.add_flag("--bad-ld", flags.allows_few, "Prune even with fewer than 50 founders")->needs(prunes);
  FlagGroup const pairs{parser, "Correlations"};
  CLI::Option* const squared = pairs.add_flag("--r2", flags.wants_r2, "The squared correlations");
  for (CLI::Option* const option :
       {squared, pairs.add_flag("--r", flags.wants_r, "The signed correlations of the counts of A1")->excludes(squared),
        pairs.add("--format", "", flags.format, "vcor [default]: plink2's table; npy: the square of all variants")
            ->transform(CLI::IsMember({"vcor", "npy"}, CLI::ignore_case)),
        pairs.add_count("--ld-window", "N", flags.window.variants, 2, Index{1} << 31,
                        "List only pairs fewer than N variants apart"),
        pairs.add_between("--ld-window-kb", "KB", flags.window_kb, 0, 1e12,
                          "List only pairs at most this far apart [1000]"),
        pairs.add_between("--ld-window-r2", "R2", flags.window.min_r2, 0, 1,
                          "List only pairs with at least this r2 [0.2]"),
        pairs.add_flag("--plot", flags.plots, "Draw up to 500 variants as PREFIX.ld.svg")})
    option->excludes(prunes);
}

}  // namespace

Subcommand add_ld(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<LdFlags>();
  CLI::App* const parser = app.add_subcommand("ld", "Compute linkage disequilibrium, or prune variants for it");
  add_input_flags(*parser, flags->input);
  FlagGroup{*parser, "Result"}.add_output_prefix(flags->out, "Write the results and PREFIX.log");
  declare(*parser, *flags);
  add_resource_flags(*parser, *flags);
  parser->footer(
      "Examples:\n  bitkin ld --bfile cohort --maf 0.05 --indep-pairwise 1000 50 0.2 --out cohort\n"
      "  bitkin ld --pfile cohort --r2 --ld-window-kb 250 --out pairs\n"
      "  bitkin ld --bfile cohort --chr 6 --from-bp 3.1e7 --to-bp 3.2e7 --r --format npy --plot --out locus");
  return {parser, Subcommand::Kind::batch_job_with_mpi, [&job, flags, parser](CommonFlags const& common) {
            if (!flags->prunes() && !flags->wants_r && !flags->wants_r2)
              throw InputError("give --r2, --r or --indep-pairwise");
            for (char const* const name : {"--ld-window", "--ld-window-kb", "--ld-window-r2"}) {
              if (flags->format == "npy" && parser->count(name) > 0)
                throw InputError("--format npy holds all pairs, so {} does not go with it", name);
            }
            LdCommand(job, *flags, common).run();
          }};
}

}  // namespace bitkin::app
