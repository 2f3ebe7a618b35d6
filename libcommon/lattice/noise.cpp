// Noise in bulk on the CPU. Each stage is a short loop of its own: the chains of dependent operations are
// long, and only then do several of them overlap.
#include "lattice/noise.hpp"

#include <algorithm>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace coldfield::lattice {
namespace {

constexpr int block_sites = 128;
using Words = Few<Few<std::uint32_t, block_sites>, 4>;

#ifdef __AVX2__
// Eight words, each in the low half of a 64-bit lane, where the widening multiplication wants it.
// The high halves hold rubbish.
struct Lanes {
  __m256i even;
  __m256i odd;

  Lanes(__m256i even_words, __m256i odd_words) : even(even_words), odd(odd_words) {}
  explicit Lanes(std::uint32_t word) : even(_mm256_set1_epi32(static_cast<int>(word))), odd(even) {}

  Lanes operator^(const Lanes& other) const { return {even ^ other.even, odd ^ other.odd}; }

  friend Lanes multiply(Lanes& words, std::uint32_t factor) {
    const __m256i factors = Lanes(factor).even;
    words.even = _mm256_mul_epu32(words.even, factors);
    words.odd = _mm256_mul_epu32(words.odd, factors);
    return {_mm256_srli_epi64(words.even, 32), _mm256_srli_epi64(words.odd, 32)};
  }
};

__attribute__((flatten)) void draw_words(const Noise& noise, std::uint32_t first, int count, Words& words) {
  for (int i = 0; i < count; i += 8) {
    const __m256i base = Lanes(first + i).even;
    const Few<Lanes, 4> drawn = noise.words(Lanes(_mm256_add_epi32(base, _mm256_setr_epi64x(0, 2, 4, 6)),
                                                  _mm256_add_epi32(base, _mm256_setr_epi64x(1, 3, 5, 7))));
    for (int k = 0; k < 4; ++k) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&words[k][i]),
                          _mm256_blend_epi32(drawn[k].even, _mm256_slli_epi64(drawn[k].odd, 32), 0xaa));
    }
  }
}
#else
void draw_words(const Noise& noise, std::uint32_t first, int count, Words& words) {
  for (int i = 0; i < count; ++i) {
    const Few<std::uint32_t, 4> drawn = noise.words<std::uint32_t>(first + i);
    for (int k = 0; k < 4; ++k) words[k][i] = drawn[k];
  }
}
#endif

}  // namespace

template <class Real>
void Noise::fill(std::uint32_t first, int count, Real* out, Index stride) const {
  for (int done = 0; done < count; done += block_sites) {
    const int size = std::min(block_sites, count - done);
    Words words;
    draw_words(*this, first + done, size, words);
    for (int k = 0; k < 4; k += 2) {
      Real* re = out + k * stride + done;
      Real* im = re + stride;
      for (int i = 0; i < size; ++i) re[i] = normal_radius<Real>(words[k][i]);
#pragma GCC ivdep
      for (int i = 0; i < size; ++i) {
        const ComplexOf<Real> pair = normal_direction<Real>(words[k + 1][i]) * re[i];
        re[i] = pair.re;
        im[i] = pair.im;
      }
    }
  }
}

template void Noise::fill(std::uint32_t, int, float*, Index) const;
template void Noise::fill(std::uint32_t, int, double*, Index) const;

}  // namespace coldfield::lattice
