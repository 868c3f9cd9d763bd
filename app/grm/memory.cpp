#include "app/grm/memory.hpp"

#include "app/batch/resources.hpp"
#include "app/cli/kokkos_runtime.hpp"
#include "core/system/limits.hpp"

#include <bitkin/core/detail/host_tiles.hpp>
#include <bitkin/core/devices.hpp>
#include <bitkin/worklets/grm/compute.hpp>
#include <bitkin/worklets/inverse_grm.hpp>

#include <cmath>

namespace bitkin::app {
namespace {

constexpr Index min_tile = 256;

/// Memory outside the plan: thread stacks and text buffers, lazily loaded code, and copies of the GrmSurvey.
Index unplanned_bytes(GenotypeSource const& genotypes, GrmOptions const& options, bool on_device) {
  Index const threads = host_threads(options.threads);
  // BLAS has its code and buffers, and each thread decodes a row.
  Index const for_dosages = (on_device ? 256 : 8) * mebibyte + threads * (4 * mebibyte + 16 * genotypes.num_samples);
  return (on_device ? 96 : 12) * mebibyte + 2 * mebibyte * threads + 128 * genotypes.num_samples +
         (genotypes.read_dosages ? for_dosages : 0);
}

InputError memory_error(GrmFlags const& flags, GenotypeSource const& genotypes, bool on_device, double needed,
                        Index allowed) {
  char const* const flag = on_device ? "--device-memory" : "--memory";
  // With more memory, more of the stored genotypes are kept in it.
  if (!on_device && flags.input.is_stored())
    needed += std::fmin(needed / 3, static_cast<double>(genotypes.num_variants * genotypes.pitch()));
  bool const is_given = (on_device ? flags.device.device_mib : flags.device.memory_mib) > 0;
  return InputError("{} samples with {} variants need at least {} MiB of {} memory, and {} allows {}",
                    genotypes.num_samples, genotypes.num_variants, std::llround(std::ceil(needed / mebibyte)),
                    on_device ? "device" : "host", is_given ? flag : fmt::format("the default of {}", flag),
                    allowed / mebibyte);
}

}  // namespace

GrmMemory fit_into_memory(Supervisor& supervisor, Reporter& reporter, GrmFlags const& flags, DeviceChoice const& device,
                          GenotypeSource const& genotypes, io::GrmFileSet const& files, GrmOptions& options) {
  options.device_memory = flags.device.device_limit(supervisor, reporter, device.gpu);
  Index const limit = flags.device.host_limit(supervisor.ranks());
  if (limit > usable_memory()) {
    reporter.warn("--memory {} is more than the {} MiB that this job may use.", flags.device.memory_mib,
                  usable_memory() / mebibyte);
  }
  Resident const resident = resident_memory();
  // A derived matrix has a panel and tiles on the host.
  Index const derived =
      !flags.is_derived() ? 0 : 8192 * genotypes.num_samples + 128 * genotypes.num_variants + 96 * mebibyte;
  // An inverse also loads BLAS, and a ridge copies a tile.
  Index const inverse = flags.inverts ? inverse_grm_bytes(genotypes.num_samples) : 0;
  Index const beside = flags.inverts ? (device.on_device ? 256 : 48) * mebibyte : flags.ridge > 0 ? 32 * mebibyte : 0;
  Index const in_use = resident.now + unplanned_bytes(genotypes, options, device.on_device) + beside + derived +
                       (device.on_device ? 0 : inverse);
  Index const available = limit - in_use;
  // Several copies of a tile exist at once, at up to 12 bytes per entry.
  while (options.tile > min_tile && 96 * options.tile * options.tile > available) options.tile -= min_tile;

  GrmMemory memory;
  // The message must name an amount that will suffice, although memory use varies a little between runs.
  constexpr Index spare = 4 * mebibyte;
  for (;; options.tile = min_tile) {
    memory.queue_bytes = files.min_queue(options.tile);
    try {
      options.host_memory = max(available - memory.queue_bytes, 1);
      memory.plan = plan_grm(default_space(), genotypes, files.outline(), options);
      break;
    } catch (MemoryError const& error) {
      if (options.tile > min_tile) continue;
      if (error.on_device) {
        Index const allowed = flags.device.device_mib > 0 ? flags.device.device_mib * mebibyte : options.device_memory;
        throw memory_error(flags, genotypes, true, error.needed + static_cast<double>(context_bytes(device.gpu)),
                           allowed);
      }
      double const needed = error.needed + static_cast<double>(in_use + memory.queue_bytes);
      throw memory_error(flags, genotypes, false, std::fmax(needed, static_cast<double>(resident.peak)) + spare, limit);
    }
  }
  if (resident.peak > limit)
    throw memory_error(flags, genotypes, false, static_cast<double>(resident.peak + spare), limit);

  // If the queue holds a panel's output, the next panel need not wait for the disk.
  double output_bytes = 0;
  for (io::PlannedFile const& file : files.of_rows()) output_bytes += file.bytes;
  if (memory.plan.panels > 1 && !flags.is_derived()) {
    auto const panel_bytes = static_cast<Index>(output_bytes / static_cast<double>(memory.plan.panels - 1));
    memory.queue_bytes = max(memory.queue_bytes, min(panel_bytes, available - memory.plan.host_bytes));
  }
  memory.host_bytes = max(in_use + memory.plan.host_bytes + memory.queue_bytes, resident.peak);
  memory.device_bytes = memory.plan.on_device ? memory.plan.working_bytes + inverse + context_bytes(device.gpu) : 0;
  options.host_memory += derived + (device.on_device ? 0 : inverse);
  return memory;
}

}  // namespace bitkin::app
