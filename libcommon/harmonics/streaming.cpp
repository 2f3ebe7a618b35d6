#include "harmonics/streaming.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <cstdint>

namespace coldfield::harmonics {

void stream_copy(double* to, const double* from, Index count) {
  Index i = 0;
#ifdef __SSE2__
  constexpr int line = 8;  // doubles; only whole cache lines stream
  for (; i < count && reinterpret_cast<std::uintptr_t>(to + i) % (line * sizeof(double)) != 0; ++i)
    to[i] = from[i];
  for (; i + line <= count; i += line) {
    for (int k = 0; k < line; k += 2) _mm_stream_pd(to + i + k, _mm_loadu_pd(from + i + k));
  }
  // The next stretch of this row ends in a shared line too, and would hold up the stores behind it.
  if (i < count) __builtin_prefetch(to + 2 * count - 1, 1);
#endif
  for (; i < count; ++i) to[i] = from[i];
}

void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace coldfield::harmonics
