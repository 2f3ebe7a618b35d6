// The couplings of the lattice model, and the limits within which it can be integrated.
//
//   H = sum_x (grad sigma)^2/2 + mA^2 sigma^2/2 + lambda sigma^4/24 - J sigma
//             + (grad n)^2/2 + mB^2 n^2/2 + C sigma n + G sigma^2 n
#pragma once

#include <vector>

#include "core/portable.hpp"

namespace coldfield::lattice {

struct Model {
  double msq_a = -1;
  double lambda = 1;
  double msq_b = 1;
  double coupling = 0.1;   // C
  double coupling_sq = 0;  // G
  double mobility = 1;
  double gamma_a = 0.1;
  double gamma_b = 0.1;
  double dt = 0.05;
};

// Sites on each axis, in x, y, z order.
using Points = std::vector<Index>;

// The noise counter has 32 bits for the site.
constexpr Index max_sites = Index{1} << 32;
constexpr Index max_side = Index{1} << 20;

// Fails unless the lattice is 2D or 3D and within the limits above.
void check_points(const Points& points);
Index volume(const Points& points);
// p^2 = 4 sin^2(p/2) of mode k on an axis with `side` sites
double momentum_sq(Index k, Index side);

// The greatest magnitudes that a run meets.
struct Extremes {
  double temperature = 0;
  double field = 0;
  double start_sigma = 0;
  double mean_n = 0;
};

// Fails, giving the limit, if the potential is unbounded or a rate is out of range.
void check_model(const Model& model);
void check_damping(const char* option, double gamma, double dt);
// 2/omega of the fastest mode, at the amplitude that sigma reaches. It is exact for free fields.
double stable_step(const Model& model, const Points& points, const Extremes& extremes);
// A magnitude that n stays far below.
double density_range(const Model& model, const Points& points, const Extremes& extremes);

}  // namespace coldfield::lattice
