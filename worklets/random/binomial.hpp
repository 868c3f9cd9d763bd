#pragma once

// Binomial variates: by inversion for a small mean, otherwise by Hörmann's transformed rejection with squeeze, BTRS
// ("The generation of binomial random variates", 1993). Counts are stored in doubles, which hold them exactly.

#include "worklets/random/philox.hpp"

#include <cmath>
#include <cstring>

namespace bitkin::random_detail {

/// Returns a uniform number strictly between 0 and 1.
BITKIN_INLINE double uniform_from(std::uint32_t high, std::uint32_t low) {
  // The bits become the mantissa of a double in [1, 2), since integer conversion is slow on a GPU.
  std::uint64_t const bits = std::uint64_t{0x3FF} << 52 | std::uint64_t{high} << 20 | low >> 12;
  double number = 0;
  memcpy(&number, &bits, sizeof(number));
  return number - (1 - 0x1p-53);
}

/// log(k!) minus Stirling's approximation, (k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2.
BITKIN_INLINE double stirling_error(double k) {
  // The series is accurate to 1e-14 for x >= 16. Smaller arguments are raised to 16 by the recurrence.
  double steps = 0;
  double x = k + 1;
  while (x < 16) {
    steps += (x + 0.5) * std::log1p(1 / x) - 1;
    ++x;
  }
  double const inverse = 1 / x;
  double const square = inverse * inverse;
  return steps +
         (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - (1.0 / 1680 - square / 1188) * square) * square) * square) * inverse;
}

/// The binomial distribution of n trials with a success probability p <= 1/2.
class Binomial {
 public:
  BITKIN_INLINE Binomial(double n, double p) : n_(n), p_(p) {}

  BITKIN_INLINE double draw(PhiloxStream& stream) const {
    return n_ * p_ == 0 ? 0 : n_ * p_ < 10 ? by_inversion(stream) : by_rejection(stream);
  }

  BITKIN_INLINE double mode() const { return std::floor((n_ + 1) * p_); }
  BITKIN_INLINE double variance() const { return n_ * p_ * (1 - p_); }

  /// log(P(k) / P(mode)), arranged so that no large terms cancel: the paper's form is off by 1e-4 at n = 1e12.
  BITKIN_INLINE double log_ratio(double k) const {
    double const m = mode();
    double const d = k - m;
    return d * std::log(p_ * (n_ - k + 1) / ((1 - p_) * (k + 1))) - (m + 0.5) * std::log1p(d / (m + 1)) -
           (n_ - m + 0.5) * std::log1p(-d / (n_ - m + 1)) + stirling_error(m) + stirling_error(n_ - m) -
           stirling_error(k) - stirling_error(n_ - k);
  }

  struct Estimate {
    double value;
    double error;
  };

  /// A cheap estimate that avoids nearly all calls of log_ratio. With t = j - (n + 1) p and V = (n + 1) p q, log(P(j) /
  /// P(j - 1)) is -t / V + (q - p) t^2 / 2V^2, with a remainder below 2/3 |t / V|^3 while |t| < V / 2. The estimate
  /// sums these terms from the mode to k.
  BITKIN_INLINE Estimate estimate_log_ratio(double k) const {
    double const inverse = 1 / ((n_ + 1) * p_ * (1 - p_));
    double const steps = k - mode();
    double const middle = mode() - (n_ + 1) * p_ + (steps + 1) / 2;
    double const squares = middle * middle + (steps * steps - 1) * (1.0 / 12);
    double const reach = (std::fabs(steps) + 1) * inverse;
    return {steps * inverse * ((0.5 - p_) * inverse * squares - middle),
            reach < 0.5 ? steps * steps * reach * reach * inverse * (1.0 / 6) : HUGE_VAL};
  }

 private:
  [[gnu::noinline]] static BITKIN_INLINE bool accepts(Binomial binomial, double k, double height) {
    return std::log(height) <= binomial.log_ratio(k);
  }

  BITKIN_INLINE double by_inversion(PhiloxStream& stream) const {
    double const odds = p_ / (1 - p_);
    double const none = std::exp(n_ * std::log1p(-p_));
    for (;;) {
      PhiloxWords const words = stream.next_four();
      double rest = uniform_from(words.a, words.b);
      // If the terms underflow first, rounding has left `rest` slightly positive, and the draw is repeated.
      double k = 0;
      for (double term = none; term > 0; ++k) {
        if (rest <= term) return k;
        rest -= term;
        term *= odds * (n_ - k) / (k + 1);
      }
    }
  }

  BITKIN_INLINE double by_rejection(PhiloxStream& stream) const {
    double const deviation = std::sqrt(variance());
    double const b = 1.15 + 2.53 * deviation;
    double const a = -0.0873 + 0.0248 * b + 0.01 * p_;
    double const inverse_b = 1 / b;
    double const squeeze = 0.92 - 4.2 * inverse_b;
    double const alpha = (2.83 + 5.1 * inverse_b) * deviation;
    // Working relative to the mode keeps digits that adding the mean would round away.
    double const m = mode();
    double const centre = n_ * p_ + 0.5 - m;
    for (;;) {
      PhiloxWords const words = stream.next_four();
      double const u = uniform_from(words.a, words.b) - 0.5;
      double const v = uniform_from(words.c, words.d);
      double const edge = 0.5 - std::fabs(u);
      double const k = m + std::floor((2 * a / edge + b) * u + centre);
      if (k < 0 || k > n_) continue;
      if (edge >= 0.07 && v <= squeeze) return k;
      // Single precision decides all but one trial in a thousand, and cannot underflow where the estimate is finite.
      double const above = v * alpha * edge * edge;
      double const below = a + b * edge * edge;
      double const height = std::log(static_cast<float>(above) / static_cast<float>(below));
      Estimate const estimate = estimate_log_ratio(k);
      double const margin = estimate.error + 2e-5;
      if (height > estimate.value + margin) continue;
      if (height < estimate.value - margin || accepts(*this, k, above / below)) return k;
    }
  }

  double n_;
  double p_;
};

/// The number of successes in n trials, where `first` and `second` are the unnormalized weights of success and failure.
BITKIN_INLINE Index draw_binomial(Index n, double first, double second, PhiloxStream& stream) {
  double const rarer = first < second ? first : second;
  auto const count =
      static_cast<Index>(Binomial(static_cast<double>(n), rarer > 0 ? rarer / (first + second) : 0).draw(stream));
  return first < second ? count : n - count;
}

}  // namespace bitkin::random_detail
