#pragma once

#include "core/system/limits.hpp"

#include <bitkin/core/devices.hpp>
#include <bitkin/core/errors.hpp>
#include <bitkin/core/pools.hpp>
#include <bitkin/worklets/genotype/device.hpp>

#include <functional>

namespace bitkin::genotype_detail {

/// What is left of the memory limits while an algorithm holds some. The defaults are half of the host's memory and 80%
/// of a GPU's.
class MemoryLeft : public DeviceOptions {
 public:
  /// `what` is the subject of a MemoryError.
  MemoryLeft(DeviceOptions const& options, std::string what)
      : DeviceOptions(options), what_(std::move(what)), host_{host_memory > 0 ? host_memory : usable_memory() / 2} {
    host_memory = host_.limit;
  }

  /// `on_gpu` is a GPU's index, or -1 for the host. A shortage shows in `check`, so that its message has the whole
  /// amount.
  void take(int on_gpu, Index bytes) {
    if (on_gpu >= 0 && device_.limit == 0) {
      device_.limit = device_memory > 0
                          ? device_memory
                          : (free_gpu_memory(on_gpu) + pool_usage(PoolKind::device, on_gpu).idle_bytes) / 5 * 4;
    }
    Account& own = on_gpu >= 0 ? device_ : host_;
    own.taken += bytes;
    (on_gpu >= 0 ? device_memory : host_memory) = max(own.limit - own.taken, 1);
  }

  /// Throws a MemoryError if too much was taken, or if `plan` finds the rest too small.
  void check(std::function<void()> const& plan = [] {}) const {
    try {
      plan();
    } catch (MemoryError const& cause) {
      if (cause.on_device && device_.limit == 0) throw;
      throw error(cause.on_device, cause.needed);
    }
    if (device_.taken > device_.limit || host_.taken > host_.limit) throw error(device_.taken > device_.limit, 0);
  }

 private:
  struct Account {
    Index limit = 0;
    Index taken = 0;
  };

  MemoryError error(bool on_device, double more) const {
    Account const& own = on_device ? device_ : host_;
    return {what_, on_device, more + static_cast<double>(own.taken), own.limit};
  }

  std::string what_;
  Account host_;
  Account device_;
};

/// Default options of an algorithm, with this device and these limits.
template <class Options>
Options within(DeviceOptions const& limits) {
  Options options;
  static_cast<DeviceOptions&>(options) = limits;
  return options;
}

}  // namespace bitkin::genotype_detail
