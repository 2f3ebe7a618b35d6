#include "gpe/bogoliubov.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "gpe/bogoliubov_operator.hpp"
#include "gpe/coarse_modes.hpp"
#include "gpe/landscape.hpp"
#include "optimize/field_products.hpp"
#include "optimize/shifted_solver.hpp"

namespace coldfield::gpe {
namespace {

using optimize::Fields;
using optimize::Matrix;
using optimize::ModeKind;
using optimize::NormalMode;

// Residuals over the energy scale. Newton's method starts above the first and must end under the second.
constexpr double exact_residual = 1e-7;
constexpr double good_residual = 1e-6;
constexpr int most_newton_steps = 12;
constexpr double longest_newton_step = 0.05;
// Of the dipolar energy, that periodic images may change. A mode's density reaches farther than the state's.
constexpr double image_share = 1e-11;
// The grid pins vortices, solitons and droplets. That changes A by up to about the kinetic energy of a mode's
// spectral tail. The tail that a hard wall leaves does far less harm.
constexpr double pinning = 1;
constexpr double pinning_with_walls = 0.02;
// Only a mode near zero is this sensitive.
constexpr double sensitivity_of_zero = 10;
// Of a mode's frequency, or of a tenth of the highest one.
constexpr double most_grid_error = 0.02;
// Of a mode's |u|^2 + |v|^2.
constexpr double most_at_edge = 1e-4;

// About the kinetic energy of the longest wave that fits the cloud.
double least_energy(const Observables& state, const Box& box) {
  const double width = std::max({state.width.x, state.width.y, state.width.z, box.spacing(0)});
  return 0.5 / square(width);
}

// The equation, linearised about a state. The search leaves out the plane of psi and i psi, which holds the
// zero mode and the change of atom number.
class Linearised {
 public:
  Linearised(const Hamiltonian& hamiltonian, const Box& box, const BogoliubovSettings& settings,
             BogoliubovModes& modes)
      : settings_(settings),
        modes_(modes),
        unit_(std::sqrt(box.cell_volume())),
        scale_(std::max(modes.state.energy_scale, least_energy(modes.state, box))),
        hessian_(hamiltonian, box, modes.psi.device(), least_energy(modes.state, box),
                 2 * settings.count + 6),
        products_(modes.psi.device()),
        memory_(modes.psi.device(), 4 * box.size()),
        problem_{{modes.psi.device(), memory_.data(), box.size(), 2},
                 std::bind_front(&BogoliubovOperator::apply, &hessian_),
                 std::bind_front(&BogoliubovOperator::precondition, &hessian_),
                 least_energy(modes.state, box),
                 0,
                 1e-14 * box.greatest_kinetic_energy()} {}

  // evolve holds the phase of an excited state, which leaves a residual that follows the spectral tail. That,
  // or a loose tolerance, is mended here: Newton's method converges to a saddle as well as to a minimum.
  void make_stationary() {
    const Triple<double> tail = modes_.state.tail;
    const double limit = settings_.stationary + std::min(30 * std::sqrt(tail.x + tail.y + tail.z), 0.01);
    double residual = modes_.state_residual = take_state();
    if (!(residual <= limit)) refuse(cat("the limit is ", rounded(limit, 2)));
    for (int step = 0; step < most_newton_steps && residual > exact_residual / (step > 0 ? 10 : 1); ++step) {
      newton_step();
      residual = take_state();
    }
    if (!(residual <= good_residual)) refuse("and no solution lies close by");
  }

  void find_modes(std::function<void(const Fields&)> guess) {
    problem_.guess = std::move(guess);
    modes_.found = find_normal_modes(problem_, settings_);
    restore_phases();
  }

  Fields pairs() {
    return {memory_.device(), modes_.found.fields.data(), modes_.psi.size(),
            2 * std::ssize(modes_.found.modes)};
  }

 private:
  Fields scratch() const { return problem_.excluded.part(2, 2); }

  [[noreturn]] void refuse(const std::string& reason) const {
    fail("the state is not stationary: |(H - mu) psi| is ", rounded(modes_.state_residual, 2),
         " of its energy scale (", reason,
         "); relax it with evolve --ground-state, and add --keep-start for an excited state");
  }

  // Leaves (H - mu) psi in the first scratch field, and returns its size beyond rounding.
  double take_state() {
    const auto [mu, residual] = hessian_.set_state(modes_.psi.data(), scratch().values);
    modes_.mu = mu;
    problem_.uncertainty = 10 * residual + std::max(problem_.rounding, 1e-8 * scale_);
    const Fields& plane = problem_.excluded;
    products_.combine(modes_.psi.data(), Matrix::Constant(1, 1, unit_), plane);
    multiply_by_i(plane.part(0, 1), plane.part(1, 1));
    return std::max(residual - problem_.rounding, 0.0) / scale_;
  }

  void newton_step() {
    const Fields change = scratch().part(0, 1);
    zero_bytes(scratch()[1], change.device, modes_.psi.bytes());
    const std::array frequency{0.0};
    solve_shifted(
        problem_, [&](const Fields& fields) { products_.exclude(problem_.excluded, fields); }, frequency,
        scratch());
    const double length = unit_ * std::sqrt(products_.inner(change, change)(0, 0));
    if (!(length < longest_newton_step)) refuse("and no solution lies close by");
    const double normaliser = 1 / std::hypot(1.0, length);
    products_.combine(change.values, Matrix::Constant(1, 1, -normaliser),
                      {change.device, modes_.psi.data(), change.points, 1}, normaliser);
  }

  // A mode x that is orthogonal to the plane needs the phase i alpha psi, with d alpha/dt = -<A psi, x>.
  void restore_phases() {
    const Fields image = scratch().part(0, 1);
    hessian_.apply(problem_.excluded.part(0, 1), image);
    Matrix phases = products_.inner(image, pairs());
    for (Index k = 0; k < std::ssize(modes_.found.modes); ++k) {
      const auto [kind, frequency, growth, residual] = modes_.found.modes[k];
      const std::complex drive(phases(0, 2 * k), phases(0, 2 * k + 1));
      const std::complex alpha = kind == ModeKind::zero ? 0.0 : -drive / std::complex(growth, -frequency);
      phases(0, 2 * k) = alpha.real();
      phases(0, 2 * k + 1) = alpha.imag();
    }
    products_.combine(problem_.excluded[1], phases, pairs(), 1);
  }

  const BogoliubovSettings& settings_;
  BogoliubovModes& modes_;
  double unit_;  // psi times this is a unit vector
  double scale_;
  BogoliubovOperator hessian_;
  optimize::FieldProducts products_;
  Buffer<Complex> memory_;  // the plane and two scratch fields
  optimize::ModeProblem problem_;
};

// The shares of |a|^2 + |b|^2.
struct Shares {
  Triple<double> tail{};
  Triple<double> edge{};
};

Shares shares_of(const Fields& pair, Observer& observer, Buffer<Complex>& observed) {
  Shares shares;
  std::array<Observables, 2> parts;
  for (int part = 0; part < 2; ++part) {
    pair.part(part, 1).copy_to(observed.data());
    parts[part] = observer.measure({observed.data()}, 0).front();
  }
  for (const Observables& part : parts) {
    const double weight = part.norm / (parts[0].norm + parts[1].norm);
    for (int axis = 0; axis < 3 && weight > 0; ++axis) {
      shares.tail[axis] += weight * part.tail[axis];
      shares.edge[axis] += weight * part.edge[axis];
    }
  }
  return shares;
}

double rate(const NormalMode& mode) { return std::hypot(mode.frequency, mode.growth); }

// A zero mode that the grid has pinned gets a small frequency, or a small growth, of about its own error.
void restore_zero_modes(optimize::NormalModes& found, const std::vector<double>& errors, double slow) {
  std::vector<std::size_t> outwards(found.modes.size());
  std::iota(outwards.begin(), outwards.end(), 0);
  std::ranges::sort(outwards, {}, [&](std::size_t k) { return rate(found.modes[k]); });
  for (const std::size_t k : outwards) {
    NormalMode& mode = found.modes[k];
    if (mode.kind == ModeKind::zero) continue;
    if (found.sensitivities[k] < sensitivity_of_zero || errors[k] < rate(mode) / 3 || rate(mode) > slow)
      return;
    found.growing -= mode.kind == ModeKind::growing ? 1 : 0;
    found.negative_energy -= mode.kind == ModeKind::negative_energy ? 1 : 0;
    mode = {ModeKind::zero, 0, 0, mode.residual};
  }
}

Failure check_edges(const std::vector<Shares>& shares, const Operators& operators, const Allowed& allowed,
                    BogoliubovModes& modes) {
  for (const Shares& mode : shares) modes.edges.push_back(std::max({mode.edge.x, mode.edge.y, mode.edge.z}));
  for (int axis = 0; axis < operators.box().dims; ++axis) {
    const auto cut =
        std::ranges::find_if(shares, [&](const Shares& mode) { return mode.edge[axis] > most_at_edge; });
    if (cut == shares.end() || classify_seam(operators.hamiltonian(), operators.box(), axis,
                                             modes.state.energy_scale) != Seam::broken)
      continue;
    return unless_allowed(Check::edge, allowed,
                          cat("the box cuts mode ", cut - shares.begin(), " off: its ", axis_names[axis],
                              " edge holds ", rounded(cut->edge[axis], 2), " of it (the limit is ",
                              most_at_edge, "); use a longer box (gen-grid --length), or a lower --count"));
  }
  return std::nullopt;
}

Failure check_resolution(const std::vector<Shares>& shares, Operators& operators, const Units& units,
                         const Allowed& allowed, BogoliubovModes& modes) {
  const Box& box = operators.box();
  optimize::NormalModes& found = modes.found;
  const bool walls = potential_steepness(operators, modes.state).is_sharp(modes.state.energy_scale);
  std::vector<int> worst_axes;
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const auto energy = [&](int axis) {
      return shares[k].tail[axis] * square(box.max_wave_number(axis)) / 2;
    };
    worst_axes.push_back(std::ranges::max({0, 1, 2}, {}, energy));
    const double change = (walls ? pinning_with_walls : pinning) * energy(worst_axes.back());
    modes.grid_errors.push_back(found.modes[k].kind == ModeKind::zero ? 0 : found.sensitivities[k] * change);
  }
  const double slow =
      std::max(rate(std::ranges::max(found.modes, {}, rate)) / 10, least_energy(modes.state, box));
  restore_zero_modes(found, modes.grid_errors, slow);
  for (std::size_t k = 0; k < shares.size(); ++k) {
    const NormalMode& mode = found.modes[k];
    if (mode.kind == ModeKind::zero || modes.grid_errors[k] <= most_grid_error * std::max(rate(mode), slow))
      continue;
    return unless_allowed(
        Check::resolution, allowed,
        cat("mode ", k, " is unresolved: the grid may move its frequency of ",
            units.show(mode.frequency, dimension::frequency), " by ",
            rounded(modes.grid_errors[k] * units.scale(dimension::frequency), 2), "; use more points along ",
            axis_names[worst_axes[k]], " (gen-grid --points; try ",
            next_fast_size(box.points[worst_axes[k]] * 3 / 2), ")"));
  }
  return std::nullopt;
}

}  // namespace

// u = a + i b and conj(v) = a - i b, times a factor that makes u positive at its first high point.
Buffer<Complex> mode_functions(const optimize::NormalModes& found, const Box& box, Index number) {
  const Index points = box.size();
  Buffer<Complex> pair(Device::cpu, 2 * points);
  copy_bytes(pair.data(), Device::cpu, found.fields.data() + 2 * number * points, found.fields.device(),
             pair.bytes());
  const std::span<Complex> u = pair.span().first(points);
  const std::span<Complex> v = pair.span().last(points);
  const ModeKind kind = found.modes[number].kind;
  const double sign = kind == ModeKind::growing || kind == ModeKind::zero ? 1 : -1;
  double norm = 0;
  double peak = 0;
  for (Index i = 0; i < points; ++i) {
    const Complex turned = times_i(v[i]);
    v[i] = conj(u[i] - turned);
    u[i] += turned;
    norm += (abs2(u[i]) + sign * abs2(v[i])) * box.cell_volume();
    peak = std::max(peak, abs2(u[i]));
  }
  const Complex high = *std::ranges::find_if(u, [&](Complex value) { return !(abs2(value) < 0.9 * peak); });
  const Complex factor = conj(high) * (1 / std::sqrt(norm * abs2(high)));
  for (Complex& value : pair.span()) value = value * factor;
  return pair;
}

double bogoliubov_bytes(const Hamiltonian& hamiltonian, const Box& box, Index count) {
  const auto fields = static_cast<double>(optimize::fields_needed(count) + 6);
  return static_cast<double>(box.size()) * (fields * sizeof(Complex) + BogoliubovOperator::bytes_per_point +
                                            2 * Operators::bytes_per_point(hamiltonian));
}

BogoliubovModes find_bogoliubov_modes(const Hamiltonian& hamiltonian, const Grid& grid, Buffer<Complex> psi,
                                      const BogoliubovSettings& settings) {
  const Device device = psi.device();
  const Index points = grid.size();
  if (settings.count >= points)
    fail("a grid of ", points, " points has only ", points - 1, " modes; lower --count");
  Operators operators(hamiltonian, grid, device);
  operators.require_finite(0, grid.units);
  operators.fit_dipoles({psi.data()}, image_share);
  Observer observer(operators);
  Buffer<Complex> observed = psi.copy_to(device);
  BogoliubovModes modes{.psi = std::move(psi), .state = observer.measure({observed.data()}, 0).front()};
  Linearised equation(operators.hamiltonian(), grid, settings, modes);
  equation.make_stationary();
  equation.find_modes(coarse_modes(operators, grid, modes, settings));
  if (!modes.found.converged) {
    const double worst = std::ranges::max(modes.found.modes, {}, &optimize::NormalMode::residual).residual;
    modes.failure =
        unless_allowed(Check::convergence, settings.allowed,
                       cat("the modes are unconverged: the residual is ", rounded(worst, 2), " after ",
                           modes.found.iterations, " iterations; raise --max-iterations or --tolerance"));
  }

  const Fields pairs = equation.pairs();
  std::vector<Shares> shares;
  for (Index first = 0; first < pairs.count; first += 2)
    shares.push_back(shares_of(pairs.part(first, 2), observer, observed));
  for (const Failure& failure : {check_edges(shares, operators, settings.allowed, modes),
                                 check_resolution(shares, operators, grid.units, settings.allowed, modes)}) {
    if (!modes.failure) modes.failure = failure;
  }
  return modes;
}

}  // namespace coldfield::gpe
