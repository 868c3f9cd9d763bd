#pragma once

#include "core/system/limits.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/genotype/device.hpp>

namespace bitkin::genotype_detail {

/// What is left of the memory limits while an algorithm holds some. The defaults are half of the host's memory and 80%
/// of a GPU's.
class MemoryLeft : public DeviceOptions {
 public:
  /// `what` is the subject of a MemoryError.
  MemoryLeft(DeviceOptions const& options, std::string what)
      : DeviceOptions(options),
        what_(std::move(what)),
        host_limit_(host_memory > 0 ? host_memory : usable_memory() / 2) {
    host_memory = host_limit_;
  }

  /// `on_gpu` is a GPU's index, or -1 for the host.
  void take(int on_gpu, Index bytes) {
    if (on_gpu >= 0 && device_memory == 0)
      device_memory = (free_gpu_memory(on_gpu) + pool_usage(PoolKind::device, on_gpu).idle_bytes) / 5 * 4;
    if (on_gpu >= 0) device_limit_ = max(device_limit_, device_memory);
    Index& left = on_gpu >= 0 ? device_memory : host_memory;
    if (bytes >= left) throw error(on_gpu >= 0, static_cast<double>(bytes));
    left -= bytes;
  }

  /// Adds what was taken to the amount in a MemoryError of `plan`.
  template <class Plan>
  void check(Plan const& plan) const {
    try {
      plan();
    } catch (MemoryError const& cause) {
      if (cause.on_device && device_limit_ == 0) throw;
      throw error(cause.on_device, cause.needed);
    }
  }

 private:
  MemoryError error(bool on_device, double more) const {
    Index const limit = on_device ? device_limit_ : host_limit_;
    return {what_, on_device, more + static_cast<double>(limit - (on_device ? device_memory : host_memory)), limit};
  }

  std::string what_;
  Index host_limit_;
  Index device_limit_ = 0;
};

/// Default options of an algorithm, with this device and these limits.
template <class Options>
Options within(DeviceOptions const& limits) {
  Options options;
  static_cast<DeviceOptions&>(options) = limits;
  return options;
}

}  // namespace bitkin::genotype_detail
