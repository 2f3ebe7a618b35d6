// Runs a numerical test on both devices. Without a GPU, its half is skipped visibly.
#pragma once

#include <gtest/gtest.h>

#include "device/device.hpp"

namespace coldfield {

class OnEachDevice : public testing::TestWithParam<Device> {
 protected:
  static Device device() { return GetParam(); }

  void SetUp() override {
    if (device() == Device::gpu && !gpu_available()) GTEST_SKIP() << "no GPU: " << gpu_absence();
  }
};

}  // namespace coldfield

// Declares a suite for TEST_P. Its tests are named On/Suite.Test/cpu and On/Suite.Test/gpu.
#define DEVICE_SUITE(Suite)                                                      \
  class Suite : public OnEachDevice {};                                          \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values(Device::cpu, Device::gpu), \
                           [](const auto& test) { return test.param == Device::cpu ? "cpu" : "gpu"; })
