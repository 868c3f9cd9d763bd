#include "app/batch/array_parts.hpp"
#include "app/batch/resources.hpp"
#include "app/batch/shared_output.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "app/grm/checkpoint.hpp"
#include "app/grm/input.hpp"
#include "app/grm/report.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/inverse_grm.hpp>

#include <CLI/CLI.hpp>

#include <filesystem>
#include <future>

namespace bitkin::app {
namespace {

using FileSets = std::vector<io::GrmFileSet>;

OutputLayout layout_of(GrmFlags const& flags, GrmInput const& data, FileSets const& sets) {
  OutputLayout layout{{},
                      {},
                      [first = sets.front()](Range rows) { return first.places_of(rows); },
                      "choose another --out, or keep fewer values with --format sparse or --cutoff"};
  for (io::GrmFileSet const& files : sets) {
    layout.item_files.insert(layout.item_files.end(), files.of_rows().begin(), files.of_rows().end());
    layout.closing.insert(layout.closing.end(), files.closing().begin(), files.closing().end());
  }
  if (!data.snplist.empty())
    layout.closing.push_back(
        {flags.out + ".snplist", io::PlannedFile::growing, static_cast<double>(data.snplist.size())});
  return layout;
}

/// An output must not replace an input, or the ID file of a matrix that this run does not replace.
void protect_other_files(GrmFlags const& flags, io::GrmFileSet const& files, OutputLayout const& layout) {
  std::vector<std::string> const inputs = flags.input.paths();
  for (io::PlannedFile const& file : files.of_rows()) protect_inputs(inputs, file.path);
  for (io::PlannedFile const& file : layout.closing) {
    if (file.path != files.id_path()) protect_inputs(inputs, file.path);
  }
  // Writing the same IDs again harms nothing. Every part checks them, so that an array is refused as a whole.
  if (!files.changes_ids()) return;
  std::string const& ids = files.id_path();
  protect_inputs(inputs, ids);
  std::vector<std::string> others;
  if (!files.sibling().empty()) {
    others.push_back(files.sibling());
    for (Index const number : part_numbers_of(files.sibling()))
      others.push_back(fmt::format("{}.{}", files.sibling(), number));
  }
  // A part does not replace the whole matrix, and an unsplit run does not replace parts that are still to be joined.
  for (std::string const& whole : layout.results(flags.batch.part).split_files) {
    if (flags.batch.part.count > 0) others.push_back(whole);
    if (std::error_code absent; flags.batch.part.count == 0 && !std::filesystem::exists(whole, absent))
      others.push_back(whole + ".1");
  }
  for (std::string const& other : others) {
    if (std::error_code absent; std::filesystem::exists(other, absent)) {
      throw InputError(
          "--out would put other samples into {}, which names those of {}; choose another prefix, or remove that "
          "matrix",
          ids, other);
    }
  }
}

Workload workload_of(Range rows) {
  constexpr Index rows_per_block = 256;
  return {rows, [](Index row) { return static_cast<double>(triangle_size(row)); }, rows_per_block};
}

/// The files of one matrix among those of all.
std::vector<io::OutputFile*> files_of(std::size_t matrix, std::size_t each, std::vector<io::OutputFile*> const& all) {
  return {all.data() + matrix * each, all.data() + (matrix + 1) * each};
}

class Computation {
 public:
  Computation(BatchJob& job, Reporter& reporter, GrmFlags const& flags, GrmInput const& data, FileSets const& sets,
              GrmOptions& options)
      : job_(job), reporter_(reporter), flags_(flags), data_(data), sets_(sets), options_(options) {}

  void run(GrmMemory const& memory) {
    SharedOutput shared(job_, reporter_, workload_of(sets_[0].rows()), layout_of(flags_, data_, sets_));
    shared.for_each_work_range(
        [&](WorkRange& range, std::vector<io::OutputFile*> const& files) { fill(shared, range, files, memory); });
    GrmSummary summary;
    for (WorkRange const& range : shared.join()) summary.append(unpacked_summary(range.summary));
    if (job_.ranks().is_first()) {
      if (!data_.snplist.empty()) shared.closing().back()->append(data_.snplist);
      for (std::size_t m = 0; m < sets_.size(); ++m) {
        sets_[m].close(shared.scratch(m * sets_[m].of_rows().size()),
                       files_of(m, sets_[m].closing().size(), shared.closing()), options_.threads);
      }
      reporter_.end_stage("computing and writing");
      if (flags_.leaves_one_out) reporter_.note("Left out each of {} chromosomes. With all of them:", sets_.size());
      report_result(reporter_, flags_, data_, flags_.leaves_one_out ? GrmOutput() : sets_[0].outline(), summary);
    }
    job_.commit(reporter_, shared.files());
  }

 private:
  void fill(SharedOutput& shared, WorkRange& range, std::vector<io::OutputFile*> const& files,
            GrmMemory const& memory) {
    // Memory that an earlier work range left in the pools is not in this range's plan.
    if (std::exchange(has_computed_, true)) trim_pools();
    GrmSummary const earlier = unpacked_summary(range.summary);
    options_.rows = range.left();
    options_.progress = [&](double share) { reporter_.progress(shared.share_done(options_.rows, share)); };
    io::WriteQueue queue(memory.queue_bytes);
    std::vector<GrmOutput> outputs(sets_.size());
    for (std::size_t m = 0; m < sets_.size(); ++m)
      outputs[m] = sets_[m].output(files_of(m, sets_[m].of_rows().size(), files), queue, options_.threads);
    outputs.back().after_panel = [&](GrmSummary const& later) {
      // Compute the settings as late as possible, so that a run of one panel avoids that pass over the genotypes.
      if (later.rows.end < options_.rows.end || job_.supervisor().wants_snapshot()) job_.describe();
      GrmSummary summary = earlier;
      summary.append(later);
      queue.submit([&range, &shared, end = later.rows.end, bytes = packed_summary(summary)] {
        range.done.end = end;
        range.summary = bytes;
        shared.take_snapshot();
      });
    };
    compute(outputs, memory.plan);
    queue.finish();
  }

  void compute(std::vector<GrmOutput> const& outputs, GrmPlan const& plan) {
    GenotypeSource const& genotypes = data_.genotypes;
    if (flags_.inverts) {
      reporter_.note("Inverted the matrix, whose smallest eigenvalue is about {:.2g}.",
                     inverse_grm(default_space(), genotypes, flags_.ridge, outputs[0], options_).smallest_eigenvalue);
    } else if (flags_.leaves_one_out) {
      loco_grm(default_space(), genotypes, data_.chromosome_of, outputs, options_);
    } else if (flags_.is_dominance()) {
      dominance_grm(default_space(), genotypes, outputs[0], options_);
    } else if (flags_.input.filters.x_only) {
      DosageCompensation const compensation = flags_.compensation < 0    ? DosageCompensation::equal_variance
                                              : flags_.compensation == 0 ? DosageCompensation::none
                                                                         : DosageCompensation::full;
      x_grm(default_space(), genotypes, data_.is_male, compensation, outputs[0], options_);
    } else {
      grm(default_space(), genotypes, outputs[0], options_, plan);
    }
  }

  BatchJob& job_;
  Reporter& reporter_;
  GrmFlags const& flags_;
  GrmInput const& data_;
  FileSets const& sets_;
  GrmOptions& options_;
  bool has_computed_ = false;
};

void run_grm(BatchJob& job, GrmFlags const& flags, CommonFlags const& common) {
  Reporter reporter(common);
  // Bad settings are refused before any file is read.
  GrmOptions options = flags.options(common);
  io::GrmFileFormat const format = flags.format();
  protect_inputs(flags.input.paths(), log_path_of(flags.out, flags.batch.part));
  protect_inputs(flags.input.paths(), checkpoint_path_of(flags.out, flags.batch.part));
  check_grm_options(options);
  if (flags.inverts && job.ranks().count() > 1)
    throw InputError("--inverse needs the whole matrix, so it runs on one rank");
  DeviceChoice const device = choose_and_report_device(reporter, options);
  // Creating the CUDA context takes about 0.1 s, so overlap it with reading. Text is slow to read, so in that case
  // wait for the context first, to fail early.
  std::future<void> context;
  if (device.gpu >= 0) context = std::async(std::launch::async, set_current_gpu, device.gpu);
  if (context.valid() && flags.input.is_stored()) context.get();
  flags.dry_run ? job.supervisor().save_every(0) : job.open(reporter, flags.out, flags.batch, common);

  GrmInput const data = read_grm_input(reporter, flags, options.threads, flags.device.host_limit(job.ranks()));
  FileSets sets;
  sets.reserve(data.prefixes.size());
  for (std::string const& prefix : data.prefixes)
    sets.emplace_back(prefix, format, options.method, data.samples, data.genotypes.num_variants, flags.batch.part);
  io::GrmFileSet const& files = sets.front();
  OutputLayout const layout = layout_of(flags, data, sets);
  Results results = layout.results(flags.batch.part);
  results.are_primary_data = format.format == io::GrmFormat::csv;
  results.check = [&] {
    for (io::GrmFileSet const& own : sets) protect_other_files(flags, own, layout_of(flags, data, {own}));
  };
  if (flags.dry_run) results.check();
  if (!flags.dry_run && !job.begin(reporter, results, [&] { return settings_of(flags, data, options); })) return;
  options.rows = files.rows();
  // Wait for the context, whose memory counts against the limit.
  if (context.valid()) context.get();
  // The context was made on another thread.
  if (device.gpu >= 0) set_current_gpu(device.gpu);
  GrmMemory const memory = fit_into_memory(job.supervisor(), reporter, flags, device, data.genotypes, files, options);
  report_plan(reporter, flags, memory.plan, job.ranks().count());
  if (!flags.dry_run) return Computation(job, reporter, flags, data, sets, options).run(memory);

  if (!job.ranks().is_first()) return;
  print_plan(flags, data.genotypes, files, memory, job.ranks());
  if (sets.size() > 1) print(fmt::format("Matrices: {} like this one\n", sets.size()));
  layout.require_room(job.ranks().count(), checkpoint_path_of(flags.out, flags.batch.part), flags.batch.resume);
}

}  // namespace

Subcommand add_grm(CLI::App& app, BatchJob& job) {
  auto const flags = std::make_shared<GrmFlags>();
  CLI::App* const parser = app.add_subcommand("grm", "Compute a genomic relationship or kinship matrix");
  declare(*parser, *flags);
  return {parser, Subcommand::Kind::batch_job_with_mpi,
          [&job, flags](CommonFlags const& common) { run_grm(job, *flags, common); }};
}

}  // namespace bitkin::app
