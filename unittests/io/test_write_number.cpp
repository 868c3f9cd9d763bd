#include "io/text/write_number.hpp"

#include <gtest/gtest.h>

#include <cstdio>
#include <random>
#include <string>

namespace bitkin::io {
namespace {

std::string text_of(double value, int digits) {
  std::string text(number_room, ' ');
  text.resize(write_number(text.data(), value, digits) - text.data());
  return text;
}

void expect_as_printf(double value) {
  for (int const digits : {plink2_digits, gcta_digits, max_digits}) {
    char expected[64];
    std::snprintf(expected, sizeof expected, "%.*g", digits, value);
    ASSERT_EQ(text_of(value, digits), expected) << digits << " digits";
  }
}

TEST(WriteNumber, AgreesWithPrintf) {
  for (double const value : {0.0, -0.0, HUGE_VAL, -HUGE_VAL, std::nan(""), 5e-324, 1.7e308, 2147483647.0})
    expect_as_printf(value);
  std::mt19937_64 random(1);
  for (int exponent = -15; exponent <= 12; ++exponent) {
    double const power = std::pow(10.0, exponent);
    for (double const near : {power, std::nextafter(power, 0), std::nextafter(power, 1e99), power * (1 - 4e-7),
                              power * (1 - 6e-7), power * (1 - 4e-9), power * (1 - 4e-11)})
      expect_as_printf(near);
    for (int trial = 0; trial < 2000; ++trial) {
      expect_as_printf(-power * std::ldexp(static_cast<double>(random()), -60));
      expect_as_printf(power * static_cast<double>(random() % 2000));
    }
  }
}

TEST(WriteNumber, RoundsDecimalTiesToEvenAsPlink2Does) {
  EXPECT_EQ(text_of(0.1234565, plink2_digits), "0.123456");
  EXPECT_EQ(text_of(-0.1234575, plink2_digits), "-0.123458");
  EXPECT_EQ(text_of(9.999995e-5, plink2_digits), "0.0001");
}

}  // namespace
}  // namespace bitkin::io
