#include "app/batch/analysis.hpp"

#include "app/batch/resources.hpp"
#include "app/cli/flag_group.hpp"
#include "io/files/checksum.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/core/genotype_subsets.hpp>
#include <bitkin/io/detail/part.hpp>

#include <cmath>
#include <cstring>
#include <numeric>

namespace bitkin::app {
namespace {

Range part_of(Index variants, int rank, int ranks) {
  return {io::share_of(variants, rank, ranks), io::share_of(variants, rank + 1, ranks)};
}

}  // namespace

void add_resource_flags(CLI::App& parser, AnalysisFlags& flags) {
  FlagGroup const group{parser, "Resources"};
  add_memory_flags(group, flags.device);
  add_kernel_flag(group, flags.device);
  group.add_no_mpi();
  group.add_no_sync(flags.no_sync);
}

Analysis::Analysis(BatchJob& job, Reporter& reporter, AnalysisFlags const& flags, CommonFlags const& common,
                   std::vector<std::string> extensions, std::vector<std::string> inputs)
    : job_(job),
      reporter_(reporter),
      flags_(flags),
      options_(flags.device.options(common)),
      extensions_(std::move(extensions)) {
  if (flags.input.writes_snplist) extensions_.emplace_back(".snplist");
  std::vector<std::string> const named = flags.input.paths();
  inputs.insert(inputs.end(), named.begin(), named.end());
  for (std::string const& extension : extensions_) protect_inputs(inputs, flags.out + extension);
  protect_inputs(inputs, log_path_of(flags.out, {}));
  if (std::error_code absent; !common.force && std::filesystem::exists(checkpoint_path_of(flags.out, {}), absent)) {
    throw InputError("{} holds the work of a run that was stopped; choose another --out, or add --force to lose it",
                     checkpoint_path_of(flags.out, {}));
  }
  job.open(reporter, flags.out, {{}, 0, false, flags.no_sync}, common);
}

void Analysis::choose_device() {
  device_ = choose_and_report_device(reporter_, options_);
  if (device_.gpu >= 0) context_ = std::async(std::launch::async, set_current_gpu, device_.gpu);
}

io::FilteredData Analysis::read(FrequencyRules const& rules) {
  io::FilteredData data = read_input(reporter_, flags_.input, rules, options_.threads,
                                     {flags_.out, flags_.device.host_limit(job_.ranks()) / 4});
  io::Settings settings;
  if (job_.ranks().count() > 1) {
    settings = {{"the samples' IDs", checksum_text(checksum_of_ids(data.samples))},
                {"the variants' IDs", checksum_text(io::checksum_of(snplist_of(data.variants)))}};
  }
  begin(settings);
  if (flags_.input.writes_snplist && is_first()) file(".snplist").append(snplist_of(data.variants));
  return data;
}

void Analysis::begin(io::Settings const& settings) {
  Results results;
  for (std::string const& extension : extensions_) results.paths.push_back(flags_.out + extension);
  // Without --resume there are no finished results to leave as they are.
  std::ignore = job_.begin(reporter_, results, [settings] { return settings; });
  job_.make_files(results.paths, [&](io::PartialFileOptions const& options) {
    for (std::string const& extension : extensions_)
      by_extension_[extension] = &files_.add(flags_.out + extension, options);
  });
}

Range Analysis::own_part(Index variants) const {
  return part_of(variants, job_.ranks().number(), job_.ranks().count());
}

GenotypeSource Analysis::own_part(GenotypeSource const& genotypes) const {
  Range const own = own_part(genotypes.num_variants);
  io::Indices variants(own.size());
  std::iota(variants.begin(), variants.end(), own.begin);
  return with_variants(genotypes, std::move(variants));
}

VariantShare Analysis::share() const {
  if (job_.ranks().count() == 1) return {};
  return {is_first(), [this](double* values, Index count) { job_.supervisor().sum(values, count); }};
}

std::vector<double> Analysis::joined_parts(std::vector<double> own, Index variants, Index columns) const {
  int const ranks = job_.ranks().count();
  if (ranks == 1) return own;
  std::vector<double> all(is_first() ? variants * columns : 0);
  Index const height = own_part(variants).size();
  for (Index c = 0; c < columns; ++c) {
    auto const* const column = reinterpret_cast<char const*>(own.data() + c * height);
    std::vector<std::string> const parts = job_.supervisor().gather({column, column + height * Index{sizeof(double)}});
    for (int rank = 0; rank < static_cast<int>(parts.size()); ++rank)
      parts[rank].copy(reinterpret_cast<char*>(all.data() + c * variants + part_of(variants, rank, ranks).begin),
                       parts[rank].size());
  }
  return all;
}

void Analysis::within_memory(std::function<void(DeviceOptions const&)> const& compute, char const* advice) {
  // The context was made on another thread, and its memory counts against the limit.
  if (context_.valid()) context_.get();
  if (device_.gpu >= 0) set_current_gpu(device_.gpu);
  DeviceOptions options = options_;
  options.device_memory = flags_.device.device_limit(job_.supervisor(), reporter_, device_.gpu);
  Index const limit = flags_.device.host_limit(job_.ranks());
  // Libraries have their code and buffers, and each thread its stack and pieces of text.
  Index const in_use =
      resident_memory().now + ((device_.on_device ? 256 : 24) + 6 * Index{host_threads(options.threads)}) * mebibyte;
  options.host_memory = max(limit - in_use, 1);
  try {
    compute(options);
  } catch (MemoryError const& error) {
    char const* const flag = error.on_device ? "--device-memory" : "--memory";
    Index const given = error.on_device ? flags_.device.device_mib : flags_.device.memory_mib;
    // The amount must suffice, although memory use varies a little between runs.
    double const needed =
        error.needed + static_cast<double>(error.on_device ? context_bytes(device_.gpu) : in_use + 4 * mebibyte);
    throw InputError("this run needs at least {} MiB of {} memory, and {} allows {}{}",
                     std::llround(std::ceil(needed / mebibyte)), error.on_device ? "device" : "host",
                     given > 0 ? flag : fmt::format("the default of {}", flag),
                     given > 0 ? given : (error.on_device ? options.device_memory : limit) / mebibyte, advice);
  }
}

void Analysis::commit(std::vector<std::string> const& related) {
  for (std::string const& extension : related) {
    if (std::error_code absent;
        by_extension_.count(extension) == 0 && is_first() && std::filesystem::exists(flags_.out + extension, absent))
      reporter_.warn("{}{} is from an earlier run, and does not belong to these results.", flags_.out, extension);
  }
  job_.commit(reporter_, files_);
}

std::string describe_plan(ProductPlan const& plan) {
  std::string const how = plan.uses_dosages ? fmt::format("{}, from dosages", plan.on_device ? "cuBLAS" : "OpenBLAS")
                          : uses_tensor_cores(plan.kernel) ? "tensor cores"
                                                           : fmt::format("kernel {}", name_of(plan.kernel));
  return fmt::format("on {} with {}{}", plan.device_name, how,
                     plan.keeps_genotypes ? "" : ", reading the genotypes again for each product");
}

}  // namespace bitkin::app
