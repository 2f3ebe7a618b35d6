#include "gpe/minimiser.hpp"

#include <algorithm>
#include <numeric>

#include "gpe/kinetic.hpp"
#include "gpe/kinetic_action.hpp"
#include "gpe/landscape.hpp"
#include "gpe/line_search.hpp"
#include "gpe/phase_pin.hpp"
#include "gpe/probed_search.hpp"

namespace coldfield::gpe {
namespace {

using View = Minimiser::View;
using Integrals = EnergyAlongLine::Integrals;

// The updates of the kinetic term gather rounding errors, so it is recomputed this often.
constexpr Index refresh_iterations = 100;

enum Slot : int { gradient_slot, line_slot, probe_slot, slots };
constexpr Index slot_size = sizeof(Integrals) / sizeof(double);

struct FindPhase {
  const Complex* psi;
  Shape shape;
  Complex* phase;
  COLDFIELD_HD void operator()(const Point& point) const {
    phase[point.index] = pinned_phase(psi, shape, point);
  }
};

struct TakeStep : View {
  COLDFIELD_HD void operator()(const Point& point) const { take_step(point); }
};

struct SumResidual : View {
  COLDFIELD_HD double operator()(const Point& point) const {
    if (action == nullptr) take_step(point);
    return abs2(downhill(point)) * volume;
  }
};

// Takes the pending step, and gives the preconditioner its input. The stores come last, so that no load
// waits.
struct LoadResidual : View {
  const void* address(Index index) const { return psi + index; }
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    const Point point{{}, site.member, site.index};
    const Complex next = allowed(site.index, stepped(point, psi, direction));
    const Complex kinetic = stepped(point, kinetic_psi, kinetic_direction);
    value = downhill(point, next, kinetic) * softening(point, next);
    psi[site.index] = next;
    kinetic_psi[site.index] = kinetic;
  }
};

struct SoftenModes {
  const Minimiser::Part* parts;
  const double* inverse_mass;
  Triple<double> spacing;
  double normaliser;

  COLDFIELD_HD void operator()(const Triple<int>& mode, Index member, Complex& value) const {
    const double k2 = square(spacing.x * mode.x) + square(spacing.y * mode.y) + square(spacing.z * mode.z);
    value = value * (normaliser / (parts[member].scale + k2 / 2 * inverse_mass[member]));
  }
};

struct FinishGradient : View {
  COLDFIELD_HD Sums<5> operator()(const Point& point) const {
    const Index i = point.index;
    const Complex value = allowed(i, kinetic_direction[i] * softening(point, psi[i]));
    const Complex r = downhill(point);
    const Sums<5> sums{{real_dot(r, value), real_dot(psi[i], value), real_dot(psi[i], direction[i]), abs2(r),
                        real_dot(r, gradient[i])}};
    gradient[i] = value;
    return sums;
  }
};

// Polak-Ribiere, with both vectors made tangent to the constraints.
template <bool Plain>
struct NewDirection : View {
  COLDFIELD_HD Complex at(Index part, Index i) const {
    const Index member = Plain ? part : static_cast<int>(part) / rule.components;
    const Index first = member * rule.components;
    const Sums<5>* sums = gradient_sums + first;
    const double last = descents[member].last_product;
    const double change =
        Plain ? sums[0][0] - sums[0][4] : total(gradient_sums, member, 0) - total(gradient_sums, member, 4);
    const double beta = last > 0 && change > 0 ? change / last : 0;
    const auto overlap = [&](int c) { return (sums[c][1] + beta * sums[c][2]) * volume; };
    const double normal = Plain ? overlap(0)
                                : rule.multiplier(static_cast<int>(part - first), overlap,
                                                  [&](int c) { return parts[first + c].norm; });
    return direction[i] = gradient[i] + direction[i] * beta - psi[i] * normal;
  }
  COLDFIELD_HD void operator()(const Point& point) const { at(point.member, point.index); }
};

// The same on the way into the kinetic term's first axis.
struct LoadNewDirection {
  NewDirection<true> direction;
  const double* phase;

  const void* address(Index index) const { return direction.psi + index; }
  COLDFIELD_HD void operator()(const fft::Site& site, Complex& value) const {
    value = direction.at(site.member, site.index);
    if (phase != nullptr) value = value * quarter_turn_phase(-phase[site.index]);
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
  bool moves;  // or else the state is only normalised

  COLDFIELD_HD void operator()(Index member) const {
    EnergyAlongLine line{line_sums[member], coupling[member]};
    for (double& integral : line.integral.value) integral *= volume;
    const double s = moves && starts_step(member) ? line.first_minimum() : 0;
    if (moves) ends_step(member, s);
    const double keep = 1 / sqrt(line.norm(s));
    const double linear = line.linear(s);
    const double interaction = line.interaction(s);
    Descent& descent = descents[member];
    descent.energy = least_potential + linear + interaction;
    descent.scale = fmax(linear + 2 * fabs(interaction), least_scale);
    parts[member] = {keep, s * keep, linear + 2 * interaction, 1, descent.scale};
  }
};

}  // namespace

Minimiser::Minimiser(Operators& operators, Buffer<Complex> start, const std::vector<double>& populations)
    : operators_(operators),
      constraints_(operators.hamiltonian(), populations, operators.device()),
      least_potential_(potential_minima(operators, 0).overall),
      psi_(start.move_to(operators.device())),
      kinetic_psi_(operators.device(), psi_.size()),
      action_(operators.device(), operators.hamiltonian().is_plain() ? 0 : psi_.size()),
      descents_(operators.device(), std::vector(operators.members(), Descent{.probe = 1})),
      parts_(operators.device(), std::vector(operators.shape().members, Part{.keep = 1})),
      sums_(operators.device(), slots * slot_size * parts_.size()) {
  action_.zero();
}

void Minimiser::pin_phase() {
  pinned_phase_ = Buffer<Complex>(operators_.device(), psi_.size());
  for_each_point(operators_.device(), operators_.shape(),
                 FindPhase{psi_.data(), operators_.shape(), pinned_phase_.data()});
}

template <class T>
T* Minimiser::sums(int slot) {
  static_assert(sizeof(T) <= sizeof(Integrals));
  return reinterpret_cast<T*>(sums_.data() + slot * slot_size * parts_.size());
}

// Until there is a direction the step is zero, and psi stands in for it.
Minimiser::View Minimiser::view() {
  return {psi_.data(),
          kinetic_psi_.data(),
          gradient_.data(),
          (direction_.empty() ? psi_ : direction_).data(),
          (direction_.empty() ? kinetic_psi_ : kinetic_direction_).data(),
          action_.data(),
          pinned_phase_.data(),
          operators_.potential().at(0).data(),
          least_potential_,
          operators_.coupling(0),
          constraints_.rule(),
          descents_.data(),
          parts_.data(),
          sums<Sums<5>>(gradient_slot),
          operators_.box().cell_volume(),
          operators_.box().least_kinetic_energy()};
}

void Minimiser::evaluate() {
  if (action_.empty()) return;
  const Device device = operators_.device();
  auto* state_sums = sums<probed::StateSums>(probe_slot);
  for_each_point(device, operators_.shape(), TakeStep{view()});
  reduce_members(device, operators_.shape(),
                 probed::ApplyHamiltonian{view(), operators_.local({psi_.data()}, 0)}, state_sums);
  for_each(device, descents_.size(), probed::NoteState{view(), state_sums});
}

void Minimiser::search_line(bool moves) {
  const Device device = operators_.device();
  const Shape& shape = operators_.shape();
  if (action_.empty()) {
    reduce_members(device, shape, SumLine{view()}, sums<Integrals>(line_slot));
    return for_each(device, descents_.size(), ChooseStep{view(), sums<Integrals>(line_slot), moves});
  }
  const probed::AlongLine line{view(), sums<Sums<4>>(line_slot)};
  reduce_members(device, shape, probed::SumTangent{view()}, sums<Sums<4>>(line_slot));
  for_each(device, descents_.size(), probed::ChooseProbe{line, moves});
  if (!moves) return;
  for_each_point(device, shape, probed::MakeProbe{view()});
  reduce_members(device, shape, probed::SumProbe{view(), operators_.local({action_.data()}, 0)},
                 sums<Sums<4>>(probe_slot));
  for_each(device, descents_.size(), probed::ChooseSecant{line, sums<Sums<4>>(probe_slot)});
}

void Minimiser::refresh() {
  apply_kinetic(operators_, 0, psi_.data(), kinetic_psi_.data());
  search_line(false);
}

void Minimiser::iterate() {
  const Device device = operators_.device();
  const Shape& shape = operators_.shape();
  const Box& box = operators_.box();
  evaluate();
  fft::convolve_grid(operators_.bundles(), box.dims, LoadResidual{view()},
                     SoftenModes{parts_.data(),
                                 operators_.gauge(0, 0).inverse_mass,
                                 {box.mode_spacing(0), box.mode_spacing(1), box.mode_spacing(2)},
                                 1 / static_cast<double>(box.size())},
                     kinetic_direction_.data());
  reduce_members(device, shape, FinishGradient{view()}, sums<Sums<5>>(gradient_slot));
  if (action_.empty()) {
    apply_kinetic_axis(
        operators_, 0, 0, [&](const double* phase) { return LoadNewDirection{{view()}, phase}; },
        kinetic_direction_.data());
  } else {
    for_each_point(device, shape, NewDirection<false>{view()});
  }
  apply_kinetic(operators_, 0, direction_.data(), kinetic_direction_.data(), action_.empty() ? 1 : 0);
  search_line(true);
}

std::vector<Descent> Minimiser::settle(double tolerance) {
  evaluate();
  const auto squares = member_totals(operators_.device(), operators_.shape(), SumResidual{view()});
  std::vector<Descent> descents = descents_.to_vector();
  std::vector<Part> parts = parts_.to_vector();
  for (Part& part : parts) part = {1, 0, part.mu, part.norm, part.scale};
  // Rounding leaves noise in every mode, which the largest energy on the grid amplifies.
  const double noise =
      1e-15 * operators_.box().greatest_kinetic_energy() / operators_.hamiltonian().least_mass();
  auto own = squares.begin();
  for (Descent& descent : descents) {
    descent.residual = std::sqrt(std::accumulate(own, own + operators_.components(), 0.0)) / descent.scale;
    descent.tolerance = std::max(tolerance, noise / descent.scale);
    own += operators_.components();
  }
  descents_.upload(descents.data());
  parts_.upload(parts.data());
  return descents;
}

std::vector<Descent> Minimiser::run(double tolerance, Index max_iterations, const Report& report) {
  const auto unfinished = [](const Descent& descent) { return descent.residual > descent.tolerance; };
  const auto take_step = [&] { for_each_point(operators_.device(), operators_.shape(), TakeStep{view()}); };
  if (!pinned_phase_.empty()) {
    kinetic_psi_.zero();
    take_step();  // puts the nodes in
  }
  refresh();
  std::vector<Descent> descents = settle(tolerance);
  // As after a well-resolved coarser grid.
  if (std::ranges::none_of(descents, unfinished) || max_iterations == 0) return descents;
  for (Buffer<Complex>* array : {&gradient_, &direction_, &kinetic_direction_}) {
    if (!array->empty()) continue;
    *array = Buffer<Complex>(operators_.device(), psi_.size());
    array->zero();
  }

  const bool small = operators_.shape().size() <= Index{1} << 19;
  for (Index done = 0; done < max_iterations && std::ranges::any_of(descents, unfinished);) {
    // On a small grid, a look at the residuals costs as much as an iteration.
    const Index batch = std::min<Index>(!small       ? 1
                                        : done < 20  ? 4
                                        : done < 100 ? 10
                                                     : 20,
                                        max_iterations - done);
    done += batch;
    for (Index i = 0; i < batch; ++i)
      small ? iteration_.run(operators_.device(), [&] { iterate(); }) : iterate();
    descents = descents_.to_vector();
    if (report) report(*std::ranges::max_element(descents, {}, &Descent::residual));
    if (done % refresh_iterations != 0) continue;
    take_step();
    refresh();
  }

  const std::vector<Descent> settled = settle(tolerance);
  // Normalising again moves a residual in its last digits, which must not undo convergence.
  return std::ranges::none_of(descents, unfinished) ? descents : settled;
}

}  // namespace coldfield::gpe
