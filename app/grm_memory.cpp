#include "grm_memory.hpp"

#include "kokkos_side.hpp"
#include "resources.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/host_tiles.hpp>
#include <bitkin/core/limits.hpp>

#include <cmath>

namespace bitkin::app {
namespace {

constexpr Index least_tile = 256;

/// What CUDA takes on a GPU for a process's context and code, with some to spare.
Index context_bytes(int gpu) { return gpu < 0 ? 0 : (64 + 4 * visible_gpus().gpus.at(gpu).multiprocessors) * mebibyte; }

Index device_limit(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, int gpu) {
  // Before the meeting, after which the others begin to allocate.
  Index const available = gpu < 0 ? 0 : free_gpu_memory(gpu);
  auto const [sharing, without] = gpu_use_of_ranks(supervisor, gpu);
  if (int const ranks = supervisor.ranks().count(); without > 0 && without < ranks) {
    reporter.warn(concat(without, " of the ", ranks,
                         " ranks have no GPU, and the others will wait for them; --device gpu would tell why."));
  }
  Index const own_share = available / 5 * 4 / sharing;
  Index const given = flags.device_mib * mebibyte;
  if (given == 0 || gpu < 0) return given == 0 ? own_share : given;
  Index const context = context_bytes(gpu);
  if (given >= context + 64 * mebibyte) return smaller(given - context, available / 20 * 19 / sharing);
  reporter.warn(concat("CUDA itself takes up to ", context / mebibyte, " MiB of the GPU, so --device-memory ",
                       flags.device_mib, " limits only what bitkin takes beside that."));
  return given;
}

/// Beside what is planned: threads' stacks and texts, code that is loaded later, and copies of the survey.
Index unplanned_bytes(GenotypeSource const& genotypes, GrmOptions const& options, bool on_device) {
  return (on_device ? 96 : 12) * mebibyte + 2 * mebibyte * host_threads(options.threads) + 128 * genotypes.num_samples;
}

InputError too_little(GrmFlags const& flags, GenotypeSource const& genotypes, bool on_device, double needed,
                      Index allowed) {
  char const* const flag = on_device ? "--device-memory" : "--memory";
  // With more memory, more of a VCF's genotypes are kept in it.
  if (!on_device && !flags.vcf.empty())
    needed += std::fmin(needed / 3, static_cast<double>(genotypes.num_variants * genotypes.pitch()));
  bool const is_given = (on_device ? flags.device_mib : flags.memory_mib) > 0;
  return InputError(concat(genotypes.num_samples, " samples with ", genotypes.num_variants, " variants need at least ",
                           std::llround(std::ceil(needed / mebibyte)), " MiB of ", on_device ? "device" : "host",
                           " memory, and ", is_given ? flag : concat("the default of ", flag), " allows ",
                           allowed / mebibyte));
}

/// Throws a MemoryError if `room` is too little.
GrmPlan plan_within(Index room, GenotypeSource const& genotypes, GrmOutput const& output, GrmOptions& options,
                    bool on_device) {
  if (!on_device) {
    // A CPU gains next to nothing from more than the library takes by itself.
    GrmPlan const unlimited = plan_on_default_space(genotypes, output, options);
    room = smaller(room, unlimited.host_bytes);
  }
  options.host_memory = larger(room, 1);
  return plan_on_default_space(genotypes, output, options);
}

}  // namespace

Index memory_limit(GrmFlags const& flags, Ranks const& ranks) {
  return flags.memory_mib > 0 ? flags.memory_mib * mebibyte : default_memory(ranks);
}

GrmMemory fit_into_memory(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, GrmPlan const& device,
                          GenotypeSource const& genotypes, io::GrmFileSet const& files, GrmOptions& options) {
  options.device_memory = device_limit(supervisor, reporter, flags, device.gpu);
  Index const limit = memory_limit(flags, supervisor.ranks());
  if (limit > usable_memory()) {
    reporter.warn(concat("--memory ", flags.memory_mib, " is more than the ", usable_memory() / mebibyte,
                         " MiB that this job may use."));
  }
  Resident const resident = resident_memory();
  Index const taken = resident.now + unplanned_bytes(genotypes, options, device.on_device);
  Index const room = limit - taken;
  // Tiles are held several times over, at up to 12 bytes an entry.
  while (options.tile > least_tile && 96 * options.tile * options.tile > room) options.tile -= least_tile;

  GrmMemory memory;
  // The message must name an amount that will do, although the next run starts a little differently.
  constexpr Index spare = 4 * mebibyte;
  for (;; options.tile = least_tile) {
    memory.queue_bytes = files.least_queue(options.tile);
    try {
      memory.plan = plan_within(room - memory.queue_bytes, genotypes, files.outline(), options, device.on_device);
      break;
    } catch (MemoryError const& error) {
      if (options.tile > least_tile) continue;
      if (error.on_device) {
        Index const allowed = flags.device_mib > 0 ? flags.device_mib * mebibyte : options.device_memory;
        throw too_little(flags, genotypes, true, error.needed + static_cast<double>(context_bytes(device.gpu)),
                         allowed);
      }
      double const needed = error.needed + static_cast<double>(taken + memory.queue_bytes);
      throw too_little(flags, genotypes, false, std::fmax(needed, static_cast<double>(resident.peak)) + spare, limit);
    }
  }
  if (resident.peak > limit)
    throw too_little(flags, genotypes, false, static_cast<double>(resident.peak + spare), limit);

  // With room for a panel's output, the next panel need not wait for the disk.
  double output_bytes = 0;
  for (io::PlannedFile const& file : files.of_rows()) output_bytes += file.bytes;
  if (memory.plan.panels > 1) {
    auto const of_panel = static_cast<Index>(output_bytes / static_cast<double>(memory.plan.panels - 1));
    memory.queue_bytes = larger(memory.queue_bytes, smaller(of_panel, room - memory.plan.host_bytes));
  }
  if (memory.plan.on_device) options.host_memory = room - memory.queue_bytes;
  memory.host_bytes = larger(taken + memory.plan.host_bytes + memory.queue_bytes, resident.peak);
  memory.device_bytes = memory.plan.on_device ? memory.plan.working_bytes + context_bytes(device.gpu) : 0;
  return memory;
}

}  // namespace bitkin::app
