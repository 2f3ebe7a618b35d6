// The rounds of Philox4x32-10, for one counter or for vector lanes of them. The tests hold it to Random123,
// whose scalar form vectorises poorly on the CPU, and compiles to needless additions on the GPU.
#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace coldfield::lattice {

// Kernels index these with constants only, so they live in registers.
template <class T, int Count>
struct Few {
  T value[Count];  // NOLINT(*-avoid-c-arrays): shared with device code

  COLDFIELD_HD T& operator[](int i) { return value[i]; }
  COLDFIELD_HD const T& operator[](int i) const { return value[i]; }
};

// Returns the high word of the product, and leaves the low one in `word`.
COLDFIELD_HD std::uint32_t multiply(std::uint32_t& word, std::uint32_t factor) {
  std::uint32_t high = 0;
#ifdef __CUDA_ARCH__
  // Left to itself, the compiler takes two instructions for this.
  asm("{ .reg .b64 p; mul.wide.u32 p, %0, %2; mov.b64 {%0, %1}, p; }" : "+r"(word), "=r"(high) : "r"(factor));
#else
  high = static_cast<std::uint32_t>(std::uint64_t{word} * factor >> 32);
  word *= factor;
#endif
  return high;
}

// Worked out on the host, they cost a kernel no instruction.
using RoundKeys = Few<Few<std::uint32_t, 2>, 10>;

inline RoundKeys round_keys(std::uint64_t key) {
  RoundKeys keys{};
  for (int round = 0; round < 10; ++round) {
    keys[round] = {{static_cast<std::uint32_t>(key) + round * 0x9E3779B9U,
                    static_cast<std::uint32_t>(key >> 32) + round * 0xBB67AE85U}};
  }
  return keys;
}

template <class Word>
COLDFIELD_HD Few<Word, 4> philox(Word a, Word b, Word c, Word d, const RoundKeys& keys) {
  constexpr std::uint32_t a_factor = 0xD2511F53U;
  constexpr std::uint32_t c_factor = 0xCD9E8D57U;
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const Word next_a = multiply(c, c_factor) ^ (b ^ Word{keys[round][0]});
    const Word next_c = multiply(a, a_factor) ^ (d ^ Word{keys[round][1]});
    b = c;
    d = a;
    a = next_a;
    c = next_c;
  }
  return {{a, b, c, d}};
}

}  // namespace coldfield::lattice
