#pragma once

#include <stdexcept>

#include "core/text.hpp"

namespace coldfield {

// A failure that the user can act on. Its message names the cause and the cure.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(cat(parts...));
}

// Runs `work` and puts `context: ` in front of any Error from it.
template <class Work>
auto in_context(std::string_view context, Work&& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(context, ": ", error.what());
  }
}

}  // namespace coldfield
