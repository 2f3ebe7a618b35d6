#include "gpe/minimiser.hpp"

#include <algorithm>

#include "gpe/kinetic.hpp"
#include "gpe/landscape.hpp"
#include "gpe/phase_pin.hpp"

namespace coldfield::gpe {

// The preconditioner is S (scale + k^2/2)^-1 S, with S = (scale + V + g n)^(-1/2) (Antoine, Levitt and Tang).
struct Minimiser::View {
  Complex* psi;
  Complex* kinetic_psi;
  Complex* gradient;
  Complex* direction;
  const Complex* kinetic_direction;
  const Complex* phase;  // null unless it is pinned
  const double* potential_values;
  double least_potential;
  const double* coupling;
  Descent* descents;
  double volume;

  COLDFIELD_HD double potential(const Point& point) const {
    return potential_values[point.index] - least_potential;
  }
  COLDFIELD_HD double mean_field(const Point& point) const {
    return coupling[point.member] * abs2(psi[point.index]);
  }
  // The part of a change that keeps a pinned phase.
  COLDFIELD_HD Complex allowed(Index i, Complex change) const {
    if (phase != nullptr) change = phase[i] * real_dot(phase[i], change);
    return change;
  }
  // -(H - mu) psi
  COLDFIELD_HD Complex downhill(const Point& point) const {
    const Index i = point.index;
    const double local = descents[point.member].mu - potential(point) - mean_field(point);
    return allowed(i, psi[i] * local - kinetic_psi[i]);
  }
  COLDFIELD_HD double softening(const Point& point) const {
    const double repulsion = mean_field(point) > 0 ? mean_field(point) : 0;
    return 1 / sqrt(descents[point.member].scale + potential(point) + repulsion);
  }
  COLDFIELD_HD void take_step(const Point& point) const {
    const Index i = point.index;
    const Descent& descent = descents[point.member];
    psi[i] = allowed(i, psi[i] * descent.keep + direction[i] * descent.step);
    kinetic_psi[i] = kinetic_psi[i] * descent.keep + kinetic_direction[i] * descent.step;
  }
};

namespace {

using View = Minimiser::View;
using Integrals = EnergyAlongLine::Integrals;

// On a small grid, so many iterations run between two looks at the residual.
constexpr Index small_grid_iterations = 10;
// The updates of the kinetic term gather rounding errors, so it is recomputed this often.
constexpr Index refresh_iterations = 100;

struct FindPhase {
  const Complex* psi;
  Shape shape;
  Complex* phase;
  COLDFIELD_HD void operator()(const Point& point) const {
    phase[point.index] = pinned_phase(psi, shape, point);
  }
};

struct TimesKineticEnergy {
  LineModes modes;
  double normaliser;
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    value = value * (modes.energy(site) * normaliser);
  }
};

struct TakeStep : View {
  COLDFIELD_HD void operator()(const Point& point) const { take_step(point); }
};

struct SumResidual : View {
  COLDFIELD_HD double operator()(const Point& point) const {
    take_step(point);
    return abs2(downhill(point)) * volume;
  }
};

// Sums |r|^2 and <r, last gradient>, and starts to precondition r.
struct StepAndResidual : View {
  COLDFIELD_HD Sums<2> operator()(const Point& point) const {
    take_step(point);
    const Complex r = downhill(point);
    const Sums<2> sums{{abs2(r), real_dot(r, gradient[point.index])}};
    gradient[point.index] = r * softening(point);
    return sums;
  }
};

struct SoftenModes : View {
  Triple<int> points;
  Triple<double> mode_spacing;

  COLDFIELD_HD void operator()(const Point& point) const {
    double energy = descents[point.member].scale;
    for (int axis = 0; axis < 3; ++axis) {
      energy += square(mode_spacing[axis] * signed_mode(static_cast<int>(point.at[axis]), points[axis])) / 2;
    }
    gradient[point.index] = gradient[point.index] * (1 / energy);
  }
};

// Sums <r, gradient>, <psi, gradient> and <psi, direction>.
struct FinishGradient : View {
  COLDFIELD_HD Sums<3> operator()(const Point& point) const {
    const Index i = point.index;
    gradient[i] = allowed(i, gradient[i] * softening(point));
    return {{real_dot(downhill(point), gradient[i]), real_dot(psi[i], gradient[i]),
             real_dot(psi[i], direction[i])}};
  }
};

// Polak-Ribiere, with both vectors made tangent to the sphere.
struct NewDirection : View {
  const Sums<2>* residual_sums;
  const Sums<3>* gradient_sums;

  COLDFIELD_HD void operator()(const Point& point) const {
    const Index i = point.index;
    const Sums<3>& sums = gradient_sums[point.member];
    const double last = descents[point.member].last_product;
    const double ratio = last > 0 ? (sums[0] - residual_sums[point.member][1]) / last : 0;
    const double beta = ratio > 0 ? ratio : 0;
    direction[i] = gradient[i] + direction[i] * beta - psi[i] * ((sums[1] + beta * sums[2]) * volume);
  }
};

struct SumLine : View {
  COLDFIELD_HD Integrals operator()(const Point& point) const {
    const Complex z = psi[point.index];
    const Complex p = direction[point.index];
    const double a = abs2(z);
    const double b = real_dot(z, p);
    const double c = abs2(p);
    const double v = potential(point);
    return {{a, b, c, real_dot(z, kinetic_psi[point.index]) + v * a,
             real_dot(p, kinetic_psi[point.index]) + v * b,
             real_dot(p, kinetic_direction[point.index]) + v * c, a * a, a * b, a * c, b * b, b * c, c * c}};
  }
};

struct ChooseStep : View {
  const Integrals* line_sums;
  const Sums<2>* residual_sums;  // null if the state is only to be normalised
  const Sums<3>* gradient_sums;
  double least_scale;

  COLDFIELD_HD void operator()(Index member) const {
    EnergyAlongLine line{line_sums[member], coupling[member]};
    for (double& integral : line.integral.value) integral *= volume;
    Descent& descent = descents[member];
    double s = 0;
    if (residual_sums != nullptr) {
      descent.residual = sqrt(residual_sums[member][0] * volume) / descent.scale;
      const bool moves = descent.residual > descent.tolerance;
      s = moves ? line.first_minimum() : 0;
      descent.last_product = s > 0 ? gradient_sums[member][0] : 0;
      descent.iterations += moves ? 1 : 0;
    }
    descent.keep = 1 / sqrt(line.norm(s));
    descent.step = s * descent.keep;
    descent.energy = least_potential + line.linear(s) + line.interaction(s);
    descent.mu = line.linear(s) + 2 * line.interaction(s);
    descent.scale = fmax(line.linear(s) + 2 * fabs(line.interaction(s)), least_scale);
  }
};

}  // namespace

Minimiser::Minimiser(Operators& operators, Buffer<Complex> start)
    : operators_(operators),
      transform_(operators.device(), operators.shape()),
      least_potential_(potential_minima(operators, 0).overall),
      psi_(start.move_to(operators.device())),
      descents_(operators.device(), std::vector(operators.shape().members, Descent{.keep = 1})),
      residual_sums_(operators.device(), descents_.size()),
      gradient_sums_(operators.device(), descents_.size()),
      line_sums_(operators.device(), descents_.size()) {
  for (Buffer<Complex>* array : {&kinetic_psi_, &gradient_, &direction_, &kinetic_direction_}) {
    *array = Buffer<Complex>(operators.device(), psi_.size());
    array->zero();
  }
}

void Minimiser::pin_phase() {
  pinned_phase_ = Buffer<Complex>(operators_.device(), psi_.size());
  for_each_point(operators_.device(), operators_.shape(),
                 FindPhase{psi_.data(), operators_.shape(), pinned_phase_.data()});
}

Minimiser::View Minimiser::view() {
  return {psi_.data(),
          kinetic_psi_.data(),
          gradient_.data(),
          direction_.data(),
          kinetic_direction_.data(),
          pinned_phase_.data(),
          operators_.potential().at(0).data(),
          least_potential_,
          operators_.coupling(0),
          descents_.data(),
          operators_.box().cell_volume()};
}

void Minimiser::apply_kinetic(const Complex* from, Complex* to) {
  const Box& box = operators_.box();
  for (int axis = 0; axis < box.dims; ++axis) {
    const LineGaugeView gauge = operators_.gauge(axis, 0);
    operators_.bundles().run(axis, [&](fft::Bundle<double>& bundle) {
      fft::visit_array(bundle, LoadLine<double, const Complex*>{from, gauge.phase});
      convolve(bundle, TimesKineticEnergy{{box, axis, gauge}, 1 / static_cast<double>(box.points[axis])});
      if (axis == 0) return fft::visit_array(bundle, StoreLine<double>{to, gauge.phase});
      fft::visit_array(bundle, StoreLine<double, true>{to, gauge.phase});
    });
  }
}

void Minimiser::search_line(bool moves) {
  reduce_members(operators_.device(), operators_.shape(), SumLine{view()}, line_sums_.data());
  for_each(operators_.device(), descents_.size(),
           ChooseStep{view(), line_sums_.data(), moves ? residual_sums_.data() : nullptr,
                      gradient_sums_.data(), operators_.box().least_kinetic_energy()});
}

void Minimiser::refresh() {
  for_each_point(operators_.device(), operators_.shape(), TakeStep{view()});
  apply_kinetic(psi_.data(), kinetic_psi_.data());
  search_line(false);
}

void Minimiser::iterate() {
  const Device device = operators_.device();
  const Shape& shape = operators_.shape();
  const Box& box = operators_.box();
  reduce_members(device, shape, StepAndResidual{view()}, residual_sums_.data());
  transform_.run(fft::Direction::forward, gradient_.data());
  const Triple<int> points{static_cast<int>(box.points.x), static_cast<int>(box.points.y),
                           static_cast<int>(box.points.z)};
  for_each_point(
      device, shape,
      SoftenModes{view(), points, {box.mode_spacing(0), box.mode_spacing(1), box.mode_spacing(2)}});
  transform_.run(fft::Direction::backward, gradient_.data());
  reduce_members(device, shape, FinishGradient{view()}, gradient_sums_.data());
  for_each_point(device, shape, NewDirection{view(), residual_sums_.data(), gradient_sums_.data()});
  apply_kinetic(direction_.data(), kinetic_direction_.data());
  search_line(true);
}

std::vector<Descent> Minimiser::settle(double tolerance) {
  const auto squares = member_totals(operators_.device(), operators_.shape(), SumResidual{view()});
  std::vector<Descent> descents = descents_.to_vector();
  for (std::size_t member = 0; member < descents.size(); ++member) {
    Descent& descent = descents[member];
    descent.residual = std::sqrt(squares[member]) / descent.scale;
    descent.keep = 1;
    descent.step = 0;
    // Rounding leaves noise in every mode, which the largest energy on the grid amplifies.
    descent.tolerance =
        std::max(tolerance, 1e-15 * operators_.box().greatest_kinetic_energy() / descent.scale);
  }
  descents_.upload(descents.data());
  return descents;
}

std::vector<Descent> Minimiser::run(double tolerance, Index max_iterations, const Report& report) {
  const auto unfinished = [](const Descent& descent) { return descent.residual > descent.tolerance; };
  refresh();
  std::vector<Descent> descents = settle(tolerance);
  if (std::ranges::none_of(descents, unfinished)) return descents;  // as after a well-resolved coarser grid

  const bool small = operators_.shape().size() <= Index{1} << 19 && max_iterations >= small_grid_iterations;
  const Index batch = small ? small_grid_iterations : 1;
  const auto iterate_batch = [&] {
    for (Index i = 0; i < batch; ++i) iterate();
  };
  for (Index done = batch; done <= max_iterations && std::ranges::any_of(descents, unfinished);
       done += batch) {
    small ? iterations_.run(operators_.device(), iterate_batch) : iterate_batch();
    descents = descents_.to_vector();
    if (report) report(*std::ranges::max_element(descents, {}, &Descent::residual));
    if (done % refresh_iterations == 0) refresh();
  }
  const std::vector<Descent> settled = settle(tolerance);
  // Normalising again moves a residual in its last digits, which must not undo convergence.
  return std::ranges::none_of(descents, unfinished) ? descents : settled;
}

}  // namespace coldfield::gpe
