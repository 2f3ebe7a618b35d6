#include "fft/line_tables.hpp"

#include <fftw3.h>

#include <numbers>

namespace coldfield::fft {
namespace {

// Tables are made in extended precision and rounded once: an error in one repeats at every step.
using Precise = std::complex<long double>;

Complex rounded(const Precise& value) {
  return {static_cast<double>(value.real()), static_cast<double>(value.imag())};
}

void transform(std::vector<Precise>& values, int sign) {
  auto* data = reinterpret_cast<fftwl_complex*>(values.data());
  fftwl_plan plan = fftwl_plan_dft_1d(static_cast<int>(values.size()), data, data, sign, FFTW_ESTIMATE);
  fftwl_execute(plan);
  fftwl_destroy_plan(plan);
}

// A circular convolution of n points reaches n - 1 to either side, so it fits a circle of 2n - 1 or more.
std::vector<Precise> embedded(std::vector<Precise> multiplier, Index size) {
  const Index n = std::ssize(multiplier);
  transform(multiplier, FFTW_BACKWARD);
  std::vector<Precise> kernel(size);
  for (Index j = 1 - n; j < n; ++j)
    kernel[(j + size) % size] = multiplier[(j + n) % n] / static_cast<long double>(n);
  transform(kernel, FFTW_FORWARD);
  return kernel;
}

}  // namespace

std::vector<Complex> twiddle_table(const LineLayout& layout) {
  std::vector<Complex> table;
  for (int stage = 0; stage < layout.stages; ++stage) {
    for (int r = 1; r < layout.radix[stage]; ++r) {
      for (int j = 0; j < layout.step(stage); ++j) {
        table.push_back(
            rounded(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * j * r / layout.span(stage))));
      }
    }
  }
  return table;
}

std::vector<Complex> multiplier_table(const LineLayout& layout, std::vector<Precise> multiplier) {
  if (std::ssize(multiplier) != layout.size) multiplier = embedded(multiplier, layout.size);
  const int butterflies = layout.size / layout.last_radix();
  std::vector<Complex> table;
  for (int r = 0; r < layout.last_radix(); ++r) {
    for (int butterfly = 0; butterfly < butterflies; ++butterfly) {
      const int mode = layout.first_mode(butterfly) + r * butterflies;
      table.push_back(rounded(multiplier[mode] / static_cast<long double>(layout.size)));
    }
  }
  return table;
}

}  // namespace coldfield::fft
