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

// Counts the bytes that other blocks of the cluster send into this one's shared memory. That is far quicker
// than plain stores and sync_cluster(), whose fence waits for all of them to be acknowledged.
class Mailbox {
 public:
  // `counter` is eight bytes of shared memory.
  __device__ __forceinline__ explicit Mailbox(const void* counter) : counter_(shared_address(counter)) {}

#if __CUDA_ARCH__ >= 900
  // One thread calls this, and sync_cluster() follows.
  __device__ __forceinline__ void open() const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(counter_), "r"((blockDim.x + 31) / 32)
                 : "memory");
  }

  // To the same place as `slot`, in the block of that rank.
  __device__ __forceinline__ void send(Complex value, const Complex* slot, int rank) const {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f64 [%0], {%1, %2}, [%3];" ::"r"(
            in_block(shared_address(slot), rank)),
        "d"(value.re), "d"(value.im), "r"(in_block(counter_, rank))
        : "memory");
  }
  __device__ __forceinline__ void send(ComplexOf<float> value, const ComplexOf<float>* slot, int rank) const {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::"r"(
            in_block(shared_address(slot), rank)),
        "f"(value.re), "f"(value.im), "r"(in_block(counter_, rank))
        : "memory");
  }

  // Every thread of the block calls this. It returns when `bytes` have come.
  __device__ __forceinline__ void receive(unsigned bytes) {
    __syncwarp();
    if (threadIdx.x % 32 == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(counter_),
                   "r"(threadIdx.x == 0 ? bytes : 0)
                   : "memory");
    }
    for (unsigned done = 0; done == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(counter_), "r"(parity_)
          : "memory");
    }
    parity_ ^= 1;
  }
#else
  __device__ void open() const;
  template <class Value>
  __device__ void send(Value value, const Value* slot, int rank) const;
  __device__ void receive(unsigned bytes);
#endif

 private:
  __device__ __forceinline__ static unsigned shared_address(const void* address) {
    return static_cast<unsigned>(__cvta_generic_to_shared(address));
  }
  __device__ __forceinline__ static unsigned in_block(unsigned address, int rank) {
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
  }

  unsigned counter_;
  unsigned parity_ = 0;
};

// Hides a value from the optimiser, so that what follows from it is not hoisted into registers.
__device__ __forceinline__ int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

}  // namespace coldfield::gpu
