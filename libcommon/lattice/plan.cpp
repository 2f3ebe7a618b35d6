#include "lattice/plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "lattice/noise.hpp"

namespace coldfield::lattice {
namespace {

// A field without damping would never thermalise, so it gets this much meanwhile.
constexpr double fallback_gamma = 0.1;
// The greatest table of baths, and of measured values, in one stretch.
constexpr Index max_baths = Index{1} << 16;
constexpr Index max_recorded = Index{1} << 21;

// T and J are sampled at up to 1025 times here. Each step checks its own values again.
Extremes extremes_of(const Plan& plan, Index point) {
  Extremes extremes{.start_sigma = std::abs(plan.start_sigma), .mean_n = std::abs(plan.mean_n.value_or(0))};
  const Index intervals = plan.driven() ? std::min<Index>(plan.steps, 1024) : 0;
  for (Index i = 0; i <= intervals; ++i) {
    const Index step = i == 0 ? 0 : plan.steps * i / intervals;
    const double time = static_cast<double>(step) * plan.model.dt;
    extremes.temperature =
        std::max(extremes.temperature, plan.temperature_at(point, std::max(time - plan.model.dt / 2, 0.0)));
    extremes.field = std::max(extremes.field, std::abs(plan.field_at(time)));
  }
  if (plan.thermalize[0] > 0) extremes.field += std::abs(plan.breaking_field.value_or(1));
  return extremes;
}

// By default it has strength 1 and favours the stable phase, or a random one if they are alike.
double breaking_field_of(const Plan& plan, double field, Index point, Index replica) {
  if (plan.breaking_field) return *plan.breaking_field;
  const double bias = field - plan.model.coupling * plan.mean_n.value_or(0);
  if (bias != 0) return std::copysign(1, bias);
  const Noise coin(round_keys(plan.seed), point, replica, Stage::start, 1);
  return coin.words<std::uint32_t>(0)[0] % 2 == 0 ? 1 : -1;
}

void require_within(const char* option, Index value, Index least, Index most) {
  if (value < least || value > most) fail(option, " must lie within ", least, " to ", most, ", not ", value);
}

}  // namespace

void Plan::check() const {
  check_points(points);
  check_model(model);
  if (thermalize_gamma) check_damping("--thermalize-gamma", *thermalize_gamma, model.dt);
  require_within("--seed", seed, 0, Index{1} << 53);
  require_within("the number of temperatures", scan_points(), 1, max_scan_points);
  require_within("--replicas", replicas, 1, max_members / scan_points());
  require_within("--first-replica", first_replica, 0, max_replica - replicas + 1);
  for (const Index count : thermalize) require_within("--thermalize", count, 0, max_steps);
  require_within("--steps", steps, 0, max_steps);
  require_within("--measure-every", measure_every, 1, max_steps);
  require_within("--modes", modes, 0, std::ranges::min(points) / 2);
  if (n_range && *n_range <= std::abs(mean_n.value_or(0))) {
    fail("--n-range must be above ", std::abs(mean_n.value_or(0)), ", the size of the mean, not ", *n_range);
  }
  for (Index point = 0; point < scan_points(); ++point) {
    const double limit = stable_step(model, points, extremes_of(*this, point));
    if (!(model.dt < limit)) {
      fail("--dt ", model.dt, " is unstable: it must be below ", limit,
           " for these couplings and temperatures");
    }
  }
}

bool Plan::driven() const {
  const auto varies = [](const expr::Expression& formula) { return !formula.is_constant(); };
  return varies(field) || std::ranges::any_of(temperatures, varies);
}

double Plan::temperature_at(Index point, double time) const {
  const double value = value_at(temperatures[point], time);
  if (!std::isfinite(value) || value < 0) {
    fail("--temperature must be finite and at least 0, but is ", value,
         driven() ? cat(" at t = ", time) : "");
  }
  return value;
}

double Plan::field_at(double time) const {
  const double value = value_at(field, time);
  if (!std::isfinite(value)) fail("--field must be finite, but is ", value, " at t = ", time);
  return value;
}

std::vector<double> Plan::choose_quanta() const {
  std::vector<double> quanta(scan_points());
  for (Index point = 0; point < scan_points(); ++point) {
    const Extremes extremes = extremes_of(*this, point);
    const double range = n_range.value_or(density_range(model, points, extremes));
    quanta[point] = quantum_for(range, single_precision);
    const double flux = model.dt * std::sqrt(model.mobility * extremes.temperature);
    if (flux > 0 && flux < 16 * quanta[point]) {
      fail("n would move by about ", flux, " a step, too little for its resolution of ", quanta[point],
           "; use ", single_precision ? "--precision double, " : "", "a greater --dt, or an --n-range below ",
           range);
    }
  }
  return quanta;
}

EnsembleSetup Plan::ensemble_setup(const std::vector<double>& quanta) const {
  EnsembleSetup setup{points, single_precision, seed, modes};
  const double start_field = field_at(0);
  for (Index point = 0; point < scan_points(); ++point) {
    for (Index number = first_replica; number < first_replica + replicas; ++number) {
      setup.replicas.push_back(
          {point, number, breaking_field_of(*this, start_field, point, number), quanta[point]});
    }
  }
  return setup;
}

Stretch Plan::at_rest() const {
  Stretch rest{.model = model, .scan_points = scan_points()};
  for (Index point = 0; point < scan_points(); ++point)
    rest.baths.push_back({temperature_at(point, 0), field_at(0)});
  return rest;
}

Stretch Plan::stretch(Index done, Index most) const {
  Stretch next = at_rest();
  most = std::min(most, Index{1} << 30);
  next.first = done;
  for (const Stage stage : {Stage::breaking, Stage::exchanging, Stage::settling}) {
    const Index length = thermalize[static_cast<int>(stage) - static_cast<int>(Stage::breaking)];
    if (next.first >= length) {
      next.first -= length;
      continue;
    }
    next.stage = stage;
    next.count = static_cast<int>(std::min(most, length - next.first));
    next.conserved = mean_n || stage == Stage::settling;
    for (double* gamma : {&next.model.gamma_a, &next.model.gamma_b}) {
      *gamma = thermalize_gamma.value_or(*gamma > 0 ? *gamma : std::min(fallback_gamma, 2 / model.dt));
    }
    return next;
  }
  const Index most_samples = std::clamp<Index>(max_recorded / (members() * layout().size()), 1, 4096);
  next.measure_every = measure_every;
  next.count = static_cast<int>(std::min({most, steps - next.first, most_samples * measure_every}));
  if (!driven()) return next;
  next.count = static_cast<int>(std::min<Index>(next.count, max_baths / scan_points()));
  next.baths.clear();
  // The force acts at the start of a step, and the noise in its middle.
  const Index end = next.first + next.count;
  for (Index step = next.first; step <= end; ++step) {
    const double time = static_cast<double>(step) * model.dt;
    const double force = field_at(time);
    for (Index point = 0; point < scan_points(); ++point) {
      next.baths.push_back({step < end ? temperature_at(point, time + model.dt / 2) : 0, force});
    }
  }
  return next;
}

}  // namespace coldfield::lattice
