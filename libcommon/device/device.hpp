// The two places where kernels run, and what the host asks of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace coldfield {

enum class Device : std::uint8_t { cpu, gpu };

// The first call starts the CUDA driver, which takes a few tenths of a second where there is one.
bool gpu_available();
// Why gpu_available() is false.
std::string gpu_absence();
// "cpu (2 threads)" or "gpu (NVIDIA H100 80GB HBM3)"
std::string describe(Device device);

// Below this many points a kernel leaves the device partly idle, so that small jobs gain from batching.
constexpr std::int64_t points_that_fill(Device device) { return device == Device::gpu ? 1 << 19 : 1; }

int cpu_threads();
void set_cpu_threads(int threads);

// Waits for the calling thread's kernels. Each host thread has its own GPU stream.
void synchronize(Device device);

// Fails, saying how much is needed, unless `bytes` more fit on the device.
void require_memory(Device device, double bytes, std::string_view purpose);

void* allocate(Device device, std::size_t bytes);
void release(Device device, void* memory) noexcept;
// Follows the calling thread's kernels. A copy to or from the host has ended when this returns.
void copy_bytes(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes);
void zero_bytes(void* memory, Device device, std::size_t bytes);

}  // namespace coldfield
