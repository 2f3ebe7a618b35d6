#pragma once

#include <string>

namespace coldfield {

// A CUDA library, opened on first use and kept. Linking cuFFT and NVRTC would slow the start of every
// tool, and stop all of them on a machine that lacks either.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name);

  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address(symbol));
  }

 private:
  void* address(const char* symbol) const;

  void* handle_;
};

}  // namespace coldfield

// The function `name` of a SharedLibrary, with the type that its header declares.
#define COLDFIELD_FIND(library, name) (library).find<decltype(name)>(#name)
