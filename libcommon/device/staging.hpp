#pragma once

#include <cstddef>
#include <memory>

#include "device/device.hpp"

namespace coldfield {

// Host memory that the device's kernels can write directly, so that output needs no room on the device.
std::shared_ptr<void> allocate_staging(Device device, std::size_t bytes);

}  // namespace coldfield
