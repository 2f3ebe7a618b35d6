#pragma once

namespace coldfield {

const char* version();

}  // namespace coldfield
