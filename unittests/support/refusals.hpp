#pragma once

#include <bitkin/core/errors.hpp>

#include <gtest/gtest.h>

namespace bitkin::test {

/// Whether `action` throws an Exception whose message contains `text`.
template <class Exception = InputError, class Action>
testing::AssertionResult refuses(std::string const& text, Action const& action) {
  try {
    action();
  } catch (Exception const& error) {
    if (std::string(error.what()).find(text) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace bitkin::test
