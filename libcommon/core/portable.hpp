// What code shared by the CPU, nvcc and NVRTC needs. It includes nothing, as NVRTC has no standard library.
#pragma once

#ifdef __CUDACC__
#define COLDFIELD_HD __host__ __device__ __forceinline__
#else
#define COLDFIELD_HD inline __attribute__((always_inline))
#endif

namespace coldfield {

using Index = long;  // NOLINT(google-runtime-int): std::int64_t, which NVRTC lacks
static_assert(sizeof(Index) == 8);

constexpr double pi = 3.141592653589793238462643383279502884;  // NOLINT(modernize-use-std-numbers)

COLDFIELD_HD constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class T>
COLDFIELD_HD constexpr T square(T a) {
  return a * a;
}

}  // namespace coldfield
