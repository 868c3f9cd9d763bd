#pragma once

#include <bitkin/core/errors.hpp>

#include <iostream>

namespace bitkin::app {

inline constexpr int status_of_stop = 75;

struct Failure {
  /// 0 for none.
  int status = 0;
  std::string message;

  /// From the exception that is being handled.
  static Failure current() {
    try {
      throw;
    } catch (InputError const& error) {
      return {2, error.what()};
    } catch (std::bad_alloc const&) {
      return {1, "out of host memory"};
    } catch (std::exception const& error) {
      return {1, error.what()};
    }
  }

  void print() const { std::cerr << "bitkin: error: " + message + '\n'; }
};

}  // namespace bitkin::app
