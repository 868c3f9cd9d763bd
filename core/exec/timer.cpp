#include <bitkin/core/timer.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include "core/cuda/runtime.hpp"
#endif

#include <chrono>

namespace bitkin {

class Timer::Clock {
 public:
  enum Endpoint { beginning, end };

  virtual ~Clock() = default;
  virtual void record(Endpoint endpoint) = 0;
  virtual double seconds() const = 0;
};

namespace {

class FencingClock final : public Timer::Clock {
 public:
  explicit FencingClock(AnySpace const& space) : space_(space) {}

  void record(Endpoint endpoint) override {
    space_.fence("bitkin::timer");
    times_[endpoint] = std::chrono::steady_clock::now();
  }

  double seconds() const override { return std::chrono::duration<double>(times_[end] - times_[beginning]).count(); }

 private:
  AnySpace space_;
  std::chrono::steady_clock::time_point times_[2];
};

#ifdef KOKKOS_ENABLE_CUDA
class EventClock final : public Timer::Clock {
 public:
  explicit EventClock(Kokkos::Cuda const& space) : space_(space) {
    cuda::ScopedDevice const current(space.cuda_device());
    for (cuda::Event& event : events_) event = cuda::make_event(cudaEventDefault);
  }

  void record(Endpoint endpoint) override { cuda::record(events_[endpoint], space_.cuda_stream()); }

  double seconds() const override {
    cuda::wait(events_[end]);
    float milliseconds = 0;
    cuda::check(cudaEventElapsedTime(&milliseconds, events_[beginning].get(), events_[end].get()), "reading a timer");
    return milliseconds / 1000.0;
  }

 private:
  Kokkos::Cuda space_;
  cuda::Event events_[2];
};
#endif

std::unique_ptr<Timer::Clock> clock_for(AnySpace const& space) {
#ifdef KOKKOS_ENABLE_CUDA
  if (auto const* const gpu = space.as<Kokkos::Cuda>()) return std::make_unique<EventClock>(*gpu);
#endif
  return std::make_unique<FencingClock>(space);
}

}  // namespace

Timer::Timer(AnySpace const& space) : clock_(clock_for(space)) { start(); }
Timer::Timer(Timer&&) noexcept = default;
Timer& Timer::operator=(Timer&&) noexcept = default;
Timer::~Timer() = default;

void Timer::start() {
  clock_->record(Clock::beginning);
  running_ = true;
}

void Timer::stop() {
  if (running_) clock_->record(Clock::end);
  running_ = false;
}

double Timer::seconds() const {
  if (running_) clock_->record(Clock::end);
  return clock_->seconds();
}

}  // namespace bitkin
