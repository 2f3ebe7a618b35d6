// The tables that LineConvolution reads.
#pragma once

#include <complex>
#include <vector>

#include "core/complex.hpp"
#include "fft/line_layout.hpp"

namespace coldfield::fft {

std::vector<Complex> twiddle_table(const LineLayout& layout);

// Puts a multiplier, given for each mode of the line, at [r size/last_radix + butterfly], and normalises it.
// If the layout is longer than the line, this is the multiplier whose zero-padded convolution is the same.
std::vector<Complex> multiplier_table(const LineLayout& layout,
                                      std::vector<std::complex<long double>> multiplier);

}  // namespace coldfield::fft
