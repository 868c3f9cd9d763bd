#pragma once

#include "core/cuda/runtime.hpp"

#include <chrono>
#include <future>

namespace bitkin::test {

/// Holds a stream up, so that a test decides what is still to run. It opens by itself if the test waits for the stream.
class Gate {
 public:
  ~Gate() { open(); }

  void hold(cudaStream_t stream, std::chrono::milliseconds longest = std::chrono::seconds(10)) {
    stream_ = stream;
    longest_ = longest;
    auto const wait = [](void* self) {
      auto& gate = *static_cast<Gate*>(self);
      gate.opened_.wait_for(gate.longest_);
    };
    cuda::check(cudaLaunchHostFunc(stream, wait, this), "holding a stream");
  }

  /// Waits for the stream.
  void open() {
    if (stream_ == nullptr) return;
    opening_.set_value();
    cudaStreamSynchronize(stream_);
    stream_ = nullptr;
  }

 private:
  std::promise<void> opening_;
  std::future<void> opened_ = opening_.get_future();
  cudaStream_t stream_ = nullptr;
  std::chrono::milliseconds longest_{};
};

}  // namespace bitkin::test
