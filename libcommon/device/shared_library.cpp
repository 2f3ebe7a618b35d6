#include "device/shared_library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace coldfield {

SharedLibrary::SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {
#if COLDFIELD_CUDA
  if (handle_ == nullptr) handle_ = dlopen(cat(COLDFIELD_CUDA_LIBRARY_DIR, "/", name).c_str(), RTLD_LAZY);
#endif
  if (handle_ == nullptr)
    fail("cannot load ", name, "; add its folder to LD_LIBRARY_PATH, or use --device cpu");
}

void* SharedLibrary::address(const char* symbol) const {
  void* found = dlsym(handle_, symbol);
  if (found == nullptr) fail("the installed CUDA libraries lack ", symbol, "; rebuild against them");
  return found;
}

}  // namespace coldfield
