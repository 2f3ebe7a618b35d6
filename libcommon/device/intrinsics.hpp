// GPU instructions that have no C++ spelling without the toolkit's headers. Device code, for NVRTC.
#pragma once

#include "core/complex.hpp"

namespace coldfield::gpu {

// Volatile, so that the compiler loads a table again and does not hold it in registers across transforms.
__device__ __forceinline__ Complex load_table(const Complex* address) {
  Complex value;
  asm volatile("ld.global.nc.v2.f64 {%0, %1}, [%2];" : "=d"(value.re), "=d"(value.im) : "l"(address));
  return value;
}

__device__ __forceinline__ ComplexOf<float> load_table(const ComplexOf<float>* address) {
  ComplexOf<float> value;
  asm volatile("ld.global.nc.v2.f32 {%0, %1}, [%2];" : "=f"(value.re), "=f"(value.im) : "l"(address));
  return value;
}

// Bypasses the first-level cache, which is left to the tables.
__device__ __forceinline__ Complex load_once(const Complex* address) {
  Complex value;
  asm volatile("ld.global.cg.v2.f64 {%0, %1}, [%2];"
               : "=d"(value.re), "=d"(value.im)
               : "l"(address)
               : "memory");
  return value;
}

__device__ __forceinline__ ComplexOf<float> load_once(const ComplexOf<float>* address) {
  ComplexOf<float> value;
  asm volatile("ld.global.cg.v2.f32 {%0, %1}, [%2];"
               : "=f"(value.re), "=f"(value.im)
               : "l"(address)
               : "memory");
  return value;
}

// The rest need compute capability 9.0, and do nothing before it.

// Starts to bring an aligned range into the second-level cache.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void* address,
                                         [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#endif
}

// A kernel that is launched early must call this before it touches what the one before wrote.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ __forceinline__ void sync_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
#endif
}

// The same place in the shared memory of another block of the cluster.
template <class T>
__device__ __forceinline__ T* in_cluster_block(T* address, [[maybe_unused]] int rank) {
#if __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(address) : "r"(rank));
#endif
  return address;
}

// Hides a value from the optimiser, so that what follows from it is not hoisted into registers.
__device__ __forceinline__ int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

}  // namespace coldfield::gpu
