#pragma once

#include <gtest/gtest.h>

#include <string>

#include "core/error.hpp"

namespace coldfield {

// EXPECT_TRUE(fails_with("NaN", [&] { ... })): the work throws an Error whose message has that text.
template <class Work>
testing::AssertionResult fails_with(const std::string& expected, Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (std::string(error.what()).find(expected) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message was: " << error.what();
  }
  return testing::AssertionFailure() << "it did not fail";
}

}  // namespace coldfield
