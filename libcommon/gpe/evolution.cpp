#include "gpe/evolution.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "gpe/step_size.hpp"

namespace coldfield::gpe {
namespace {

// The host waits for a block of more point-steps than this, so that it does not pause far ahead of the
// device.
constexpr double long_block = 2e9;
// Of the dipolar energy, that periodic images may change at the start and later.
constexpr double first_image_share = 1e-10;
constexpr double image_share = 1e-8;
// More than the vacuum noise of a few modes ever gathers in one place.
constexpr double chance_atoms = 10;

// A flight is checked this often, so that no atoms cross the edge unseen: the fastest move a cell in two
// steps.
Index flight_block_steps(const Box& box) {
  Index fewest = box.points.x;
  for (int axis = 1; axis < box.dims; ++axis) fewest = std::min(fewest, box.points[axis]);
  return std::clamp<Index>(fewest / 8, 32, 256);
}

}  // namespace

Evolution::Evolution(const Hamiltonian& hamiltonian, const Grid& grid, Device device, Buffer<Complex> start,
                     EvolutionSettings settings)
    : grid_(grid),
      settings_(std::move(settings)),
      wave_(std::move(start), device, settings_.precision),
      flight_(plan_flight(hamiltonian, device)),
      operators_(flight_               ? flight_->frame.hamiltonian(hamiltonian)
                 : settings_.imaginary ? hamiltonian.closed().frozen_at(settings_.start_time)
                                       : hamiltonian,
                 grid, device),
      observer_(operators_),
      start_(measure_start()),
      timeline_(settings_.duration, longest_step(), !settings_.dt, settings_.frames, settings_.records,
                settings_.imaginary || flight_
                    ? 0
                    : records_for_oscillations(operators_, start_, settings_.duration)),
      block_steps_(block_steps(operators_, is_unitary_split(hamiltonian, settings_) ? settings_.order : 4)) {
  make_stepper();
  RunMonitor::Settings watch{settings_.allowed, settings_.imaginary,
                             settings_.precision == Precision::float32, timeline_.dt(),
                             flight_ ? flight_->frame.open_axes() : Triple<bool>{}};
  for (Index member = 0; member < std::ssize(start_); ++member) {
    if (settings_.has_vacuum) {
      const auto norms =
          std::span(start_norms_).subspan(member * operators_.components(), operators_.components());
      watch.noise = chance_atoms / (hamiltonian.atoms.at(settings_.start_time, hamiltonian.members[member]) *
                                    std::ranges::min(norms));
    }
    monitors_.emplace_back(hamiltonian.member(member), grid_, start_[member], watch);
  }
  histories_.resize(start_.size());
  record(start_);
}

double Evolution::bytes_per_point(const Hamiltonian& hamiltonian, const EvolutionSettings& settings) {
  const std::size_t kick_fields = settings.kicks ? 1 + expr::Program(settings.kicks->phase).arrays.size() : 0;
  const double own = is_unitary_split(hamiltonian, settings) ? 0
                     : settings.imaginary || hamiltonian.reservoir.cutoff == 0
                         ? DampedStepper::bytes_per_point
                         : ProjectedStepper::bytes_per_point;
  return (settings.precision == Precision::float32 ? 8 : 16) + own + Operators::bytes_per_point(hamiltonian) +
         static_cast<double>(kick_fields * sizeof(double));
}

std::optional<Evolution::Flight> Evolution::plan_flight(const Hamiltonian& hamiltonian, Device device) {
  if (!settings_.flight) return std::nullopt;
  Operators operators(hamiltonian, grid_, device);
  operators.require_finite(settings_.start_time, grid_.units);
  const auto start = Observer(operators).measure(wave_.view(), settings_.start_time);
  const GrowingFrame frame(grid_, start, settings_.duration, *settings_.flight);
  return Flight{frame,
                std::min(default_step(operators, start, settings_.duration, settings_.order),
                         frame.longest_step(settings_.start_time, settings_.order)),
                !hamiltonian.depends_on_time()};
}

std::vector<Observables> Evolution::measure_start() {
  operators_.require_finite(settings_.start_time, grid_.units);
  if (flight_) flight_observer_.emplace(operators_);
  if (const auto& kicks = settings_.kicks) {
    next_kick_ = kicks->count_before(settings_.start_time);
    end_kick_ = kicks->count_before(settings_.start_time + settings_.duration);
    if (end_kick_ - next_kick_ > KickTrain::max_in_run)
      fail("this run has over 1e8 kicks; use a longer --kick-period or a shorter --time");
    if (next_kick_ < end_kick_)
      kicker_.emplace(kicks->phase, operators_).require_finite(kicks->time(next_kick_), grid_.units);
  }
  operators_.fit_dipoles(wave_.view(), first_image_share);
  std::vector<Observables> state = measure(0);
  for (const ComponentObservables& own : components_) start_norms_.push_back(own.norm);
  for (std::size_t member = 0; member < state.size() && components_.empty(); ++member)
    start_norms_.push_back(state[member].norm);
  return state;
}

std::vector<Observables> Evolution::measure(double elapsed) {
  auto state = observer_.measure(wave_.view(), settings_.start_time + (settings_.imaginary ? 0 : elapsed));
  components_ = observer_.components();
  if (flight_observer_) flight_observer_->convert(wave_.view(), scaling(elapsed), state, components_);
  return state;
}

Scaling Evolution::scaling(double elapsed) const {
  return flight_ ? flight_->frame.at(settings_.start_time + elapsed) : Scaling{};
}

double Evolution::longest_step() {
  if (settings_.dt) return *settings_.dt;
  if (flight_) return settings_.step_share * flight_->default_step;
  // The step must also suit the cloud that the kicks leave. Their energies add, as far as the grid has room.
  std::vector<Observables> heated = start_;
  if (kicker_ && settings_.kicks) {
    const auto effects = kicker_->effects(wave_.view(), settings_.kicks->time(next_kick_));
    for (std::size_t member = 0; member < heated.size(); ++member) {
      heated[member].energy_scale +=
          std::min(effects[member].energy * static_cast<double>(end_kick_ - next_kick_),
                   grid_.greatest_kinetic_energy() / 16);
    }
  }
  return settings_.step_share * default_step(operators_, heated, settings_.duration, settings_.order);
}

void Evolution::make_stepper() {
  synchronize(operators_.device());
  auto* psi = static_cast<Complex*>(wave_.data());
  if (operators_.hamiltonian().reservoir.cutoff > 0) {
    const Observables& first = start_.front();
    projected_stepper_.emplace(operators_, psi, settings_.start_time, timeline_.dt(),
                               first.effective_potential + 2 * first.all_interactions(), settings_.seeds);
    method_ = "projected Runge-Kutta";
    return;
  }
  if (!is_unitary_split(operators_.hamiltonian(), settings_)) {
    damped_stepper_.emplace(operators_, psi, settings_.imaginary, settings_.start_time, timeline_.dt(),
                            start_norms_);
    method_ = settings_.imaginary ? "imaginary time" : "damped splitting";
    return;
  }
  stepper_.reset();
  stepper_.emplace(operators_, make_executor(operators_, wave_, settings_.kernel), settings_.order,
                   settings_.start_time, timeline_.dt());
  method_ = stepper_->executor_name();
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor has made the parts that this run needs
Index Evolution::advance(Index most) {
  const auto take_block = [&](auto& stepper) {
    stepper.seek(step_);
    stepper.advance(std::min(most, block_steps_));
    return std::min(most, block_steps_);
  };
  if (damped_stepper_) return take_block(*damped_stepper_);
  if (projected_stepper_) return take_block(*projected_stepper_);
  if (stepper_->is_bloated()) make_stepper();
  stepper_->seek(step_);
  return flight_ ? advance_in_flight(most) : advance_with_kicks(std::min(most, block_steps_));
}

// In steps from the start.
double Evolution::place_of_kick(Index number) const {
  const auto end = static_cast<double>(timeline_.steps());
  if (number >= end_kick_) return end;
  const double time = settings_.kicks->time(number);
  const double place = (time - settings_.start_time) / timeline_.dt();
  const bool on_step =
      std::abs(place - std::round(place)) <= 1e-9 + settings_.kicks->tolerance(time) / timeline_.dt();
  return std::clamp(on_step ? std::round(place) : place, 0.0, std::nextafter(end, 0.0));
}

// A step in which kicks fall is cut at each of them.
Index Evolution::advance_with_kicks(Index most) {
  const auto ahead = [&] { return place_of_kick(next_kick_) - static_cast<double>(step_); };
  while (ahead() <= 0) kick();
  if (ahead() >= 1) {
    const Index steps = std::min(most, static_cast<Index>(ahead()));
    stepper_->advance(steps);
    return steps;
  }
  for (double reached = 0; reached < 1;) {
    const double next = std::min(ahead(), 1.0);
    if (next > reached) stepper_->cross(reached, next, 1);
    reached = next;
    if (reached < 1) kick();
  }
  return 1;
}

void Evolution::kick() {
  const double time = settings_.kicks->time(next_kick_++);
  const auto before = observer_.measure(wave_.view(), time);
  const auto effects = kicker_->effects(wave_.view(), time);
  kicker_->kick(wave_, time);
  const auto after = observer_.measure(wave_.view(), time);
  for (std::size_t member = 0; member < after.size(); ++member) {
    if (!histories_[member].failure)
      judge(member, monitors_[member].check_kick(before[member], after[member], effects[member].aliased));
  }
}

// The timeline counts in the first step's length, and each later step spans more of those.
Index Evolution::advance_in_flight(Index most) {
  const GrowingFrame& frame = flight_->frame;
  const double now = settings_.start_time + elapsed();
  const double longest = frame.longest_step(now, settings_.order);
  const double growth = longest / frame.longest_step(settings_.start_time, settings_.order);
  const double stride = flight_->steps_grow ? std::max(growth, 1.0) : 1;
  const auto block = static_cast<double>(std::min(flight_block_steps(grid_), block_steps_));
  const double span = std::min(static_cast<double>(most), std::floor(block * stride));
  const double count = std::ceil(span / stride);
  // Each new kinetic factor needs a table from the host. On a fine grid many stable steps fit in an accurate
  // one, and at second order those can share the factor of their middle. A 1D kernel would take them for one
  // step.
  const double step = span * timeline_.dt() / count;
  const double shared =
      settings_.order == 2 && grid_.dims > 1 ? std::floor(frame.accurate_step(now, 2) / longest) : 1;
  stepper_->cross(0, span, static_cast<Index>(count), [&](int axis, double time) {
    const double first = shared * std::floor((time - now) / step / shared);
    if (shared > 1) time = now + step * (first + std::min(first + shared, count)) / 2;
    return 1 / square(frame.at(time).scale[axis]);
  });
  return static_cast<Index>(span);
}
// NOLINTEND(bugprone-unchecked-optional-access)

void Evolution::judge(std::size_t member, const Failure& failure) {
  histories_[member].failure = failure;
  histories_[member].cure = monitors_[member].cure();
}

bool Evolution::all_failed() const {
  return std::ranges::all_of(histories_, [](const History& history) { return history.failure.has_value(); });
}

// Rounded tables change the norm by about 1e-7 a step in single precision, always in one direction.
void Evolution::restore_norms(const std::vector<Observables>& state) {
  std::vector<double> factors;
  for (std::size_t member = 0; member < state.size(); ++member)
    factors.push_back(std::sqrt(start_[member].norm / state[member].norm));
  wave_.scale(factors);
}

void Evolution::record(const std::vector<Observables>& state) {
  const std::size_t each = components_.size() / state.size();
  for (std::size_t member = 0; member < state.size(); ++member) {
    History& history = histories_[member];
    history.records.push_back(state[member]);
    history.elapsed.push_back(elapsed());
    std::ranges::copy(std::span(components_).subspan(member * each, each),
                      std::back_inserter(history.components));
  }
}

void Evolution::take_stock(const Listener& listener) {
  if (operators_.widen_dipoles(wave_.view(), image_share)) make_stepper();
  auto state = measure(elapsed());
  const bool drifts = settings_.precision == Precision::float32 && !operators_.hamiltonian().has_loss();
  for (std::size_t member = 0; member < state.size(); ++member) {
    if (drifts) state[member].rescale_interactions(start_[member].norm);
    if (!histories_[member].failure) judge(member, monitors_[member].check(state[member]));
  }
  const Snapshot snapshot{wave_.view(), elapsed(), scaling(elapsed())};
  if (all_failed() || timeline_.is_record(step_)) {
    record(state);
    if (listener.record) listener.record(snapshot);
  }
  if (timeline_.is_frame(step_) && listener.frame) listener.frame(snapshot);
  if (all_failed()) return;
  if (listener.progress) listener.progress(elapsed() / settings_.duration, state.front());
  if (drifts && step_ < timeline_.steps()) restore_norms(state);
}

void Evolution::run(const Listener& listener) {
  if (step_ == 0 && listener.record) listener.record({wave_.view(), 0, scaling(0)});
  while (true) {
    const Index stop = timeline_.next_stop(step_);
    const Index steps = advance(stop - step_);
    step_ += steps;
    if (step_ == stop || flight_ || all_failed()) take_stock(listener);
    if (step_ == timeline_.steps() || all_failed()) return;
    if (static_cast<double>(steps) * static_cast<double>(operators_.shape().size()) > long_block)
      synchronize(operators_.device());
    if (listener.pause) listener.pause();
  }
}

void Evolution::exchange(Archive& archive) {
  archive.value(step_);
  archive.value(next_kick_);
  wave_.exchange(archive);
  Triple<double> reach = operators_.hamiltonian().dipoles.reach;
  archive.value(reach);
  if (operators_.set_reach(reach)) make_stepper();
  for (std::size_t member = 0; member < histories_.size(); ++member) {
    History& history = histories_[member];
    archive.series(history.records);
    archive.series(history.elapsed);
    archive.series(history.components);
    std::string failure = history.failure.value_or("");
    archive.list(failure);
    if (!failure.empty()) history.failure = failure;
    archive.value(history.cure);
    monitors_[member].exchange(archive);
  }
}

}  // namespace coldfield::gpe
