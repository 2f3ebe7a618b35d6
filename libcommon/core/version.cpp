#include "core/version.hpp"

namespace coldfield {

const char* version() { return COLDFIELD_VERSION; }

}  // namespace coldfield
