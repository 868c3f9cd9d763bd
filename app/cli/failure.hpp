#pragma once

#include <bitkin/core/errors.hpp>

#include <iostream>
#include <system_error>

namespace bitkin::app {

inline constexpr int stopped_exit_status = 75;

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
    } catch (std::system_error const& error) {
      if (error.code() != std::errc::resource_unavailable_try_again) return {1, error.what()};
      return {1, "cannot start a thread; lower --threads, or raise the limit on processes or memory"};
    } catch (std::exception const& error) {
      return {1, error.what()};
    }
  }

  void print() const { std::cerr << "bitkin: error: " + message + '\n'; }
};

}  // namespace bitkin::app
