#include "gpe/initial_state.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/phase.hpp"
#include "device/reduce.hpp"
#include "expr/sampler.hpp"
#include "gpe/noise.hpp"

namespace coldfield::gpe {
namespace {

// Of the region where V < mu: the sum of mu - V, and its points.
struct SumFilling {
  const double* potential;
  double mu;
  COLDFIELD_HD Sums<2> operator()(Index i) const {
    return potential[i] < mu ? Sums<2>{{mu - potential[i], 1}} : Sums<2>{};
  }
};

struct Size {
  const Complex* psi;
  COLDFIELD_HD Maximum operator()(Index i) const { return {fabs(psi[i].re) + fabs(psi[i].im)}; }
};

struct Density {
  const Complex* psi;
  double unit;
  COLDFIELD_HD double operator()(Index i) const { return abs2(psi[i] * unit); }
};

struct Scale {
  Complex* psi;
  double factor;
  COLDFIELD_HD void operator()(Index i) const { psi[i] = psi[i] * factor; }
};

}  // namespace

Buffer<Complex> sample_state(const Expression& re, const Expression& im, const Grid& grid, Device device) {
  Buffer<Complex> psi(device, grid.size());
  for (const bool imaginary : {false, true})
    expr::Sampler(imaginary ? im : re, grid, device).sample_part(0, psi.data(), imaginary);
  expr::require_finite(psi, grid, grid.units, "the wave function");
  return psi;
}

Expression thomas_fermi_amplitude(const Hamiltonian& hamiltonian, const Grid& grid) {
  const double g = hamiltonian.coupling.value();
  if (!(g > 0))
    fail("a Thomas-Fermi profile needs repulsion; give a positive --g, or --atoms and --scattering-length");
  const Buffer<double> v = expr::Sampler(hamiltonian.effective_potential(), grid, Device::cpu).sample(0);
  expr::require_finite(v, grid, grid.units, "the potential");
  // The norm is convex in mu, so Newton's method descends to it from any mu that is too large.
  const double volume = grid.cell_volume();
  const double least = std::ranges::min(v.span());
  const auto filling_up_to = [&](double mu) {
    return reduce(Device::cpu, v.size(), SumFilling{v.data(), mu});
  };
  double mu = least + g / volume;
  double change = mu - least;
  while (change > 1e-10 * (mu - least)) {
    const Sums<2> filling = filling_up_to(mu);
    change = (filling[0] - g / volume) / filling[1];
    mu -= change;
  }
  // A slope F heals over the energy (F^2/2)^(1/3). That is F ~ 2 (mu - V_min)/R in a trap of radius R.
  const double filled = filling_up_to(mu)[1] * volume;
  const double slope = 4 * (mu - least) / std::pow(filled, 1.0 / grid.dims);
  const double rounding = std::min(std::cbrt(slope * slope / 2) / 3, mu - least);
  // log(1 + exp(u)), written so that it neither overflows nor drops to zero in the tail
  const Expression u = (mu - hamiltonian.effective_potential()) / rounding;
  const Expression small = Expression::make(Op::exp, {-Expression::make(Op::abs, {u})});
  const Expression softplus =
      Expression::make(Op::max, {u, 0.0}) + 2.0 * Expression::make(Op::atanh, {small / (2.0 + small)});
  return Expression::make(Op::sqrt, {rounding / g * softplus});
}

double normalise(std::span<Complex> psi, const Box& box, Device device) {
  const auto count = std::ssize(psi);
  double unit = 1;
  double sum = reduce(device, count, Density{psi.data(), unit});
  if (!(sum > 1e-100 && sum < 1e100)) {
    const double largest = reduce(device, count, Size{psi.data()}).value;
    if (largest < 1e-300) fail("the state has zero norm; give one that is not zero at every grid point");
    unit = std::exp2(-std::ilogb(largest));  // exact, and it keeps the squares in range
    sum = reduce(device, count, Density{psi.data(), unit});
  }
  const double scaled_norm = sum * box.cell_volume();
  const double norm = scaled_norm / unit / unit;
  if (std::abs(norm - 1) >= 1e-14) for_each(device, count, Scale{psi.data(), unit / std::sqrt(scaled_norm)});
  return norm;
}

Complex normal_noise(std::uint64_t seed, std::uint64_t counter) { return normal_number(seed, counter, 0); }

void add_noise(std::span<Complex> psi, double strength, std::uint64_t seed) {
#pragma omp parallel for if (psi.size() > 8192)
  for (Index i = 0; i < std::ssize(psi); ++i) psi[i] += psi[i] * normal_noise(seed, i) * strength;
}

}  // namespace coldfield::gpe
