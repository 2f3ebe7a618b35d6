#include "gpe/ground_state.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "gpe/initial_state.hpp"
#include "gpe/trial_states.hpp"

namespace coldfield::gpe {
namespace {

constexpr Index coarsest_points = 24;
// Starts are compared at this residual, on the coarsest grid whose spectral tail is under `race_tail`.
constexpr double race_tolerance = 1e-5;
constexpr double race_tail = 1e-6;
constexpr Index race_iterations = 1000;
constexpr Index coarse_iterations = 300;
constexpr int most_rounds = 20;

// The grid, halved again and again. The coarsest comes first.
std::vector<Box> levels_of(const Box& grid, Index least_points) {
  std::vector<Box> levels{grid};
  for (;;) {
    Box coarser = levels.front();
    for (int axis = 0; axis < grid.dims; ++axis) {
      if (coarser.points[axis] >= 2 * least_points)
        coarser.points[axis] = next_fast_size(coarser.points[axis] / 2);
    }
    if (coarser.points == levels.front().points) return levels;
    levels.insert(levels.begin(), coarser);
  }
}

// By the nearest point: it is only a guess, and it spares the full grid's transform.
Buffer<Complex> decimated(const Buffer<Complex>& psi, const Box& from, const Box& to) {
  Buffer<Complex> coarse(Device::cpu, to.size());
#pragma omp parallel for if (coarse.size() > 8192)
  for (Index i = 0; i < coarse.size(); ++i) {
    const Point point = to.shape().point(i);
    Index nearest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      nearest += (2 * point.at[axis] * from.points[axis] + to.points[axis] - 1) / (2 * to.points[axis]) *
                 from.shape().stride(axis);
    }
    coarse[i] = psi[nearest];
  }
  return coarse;
}

class Search {
 public:
  Search(const Hamiltonian& hamiltonian, const Grid& grid, Device device, const SearchSettings& settings)
      : hamiltonian_(hamiltonian),
        device_(device),
        settings_(settings),
        // An attractive cloud can fall into the wrong minimum on a grid that is too coarse.
        levels_(levels_of(grid, attracts() ? Grid::max_axis_points : coarsest_points)),
        operators_(hamiltonian, grid, device) {
    operators_.require_finite(0, grid.units);
  }

  StationaryState run(Buffer<Complex> start) {
    if (!settings_.keep_start) result_.failure = check_confinement(operators_, settings_.allowed);
    if (settings_.pin_phase) {
      start = minimised(std::move(start), true, settings_.max_iterations);
    } else if (settings_.keep_start) {
      start = relaxed_start(start);
    } else if (!result_.failure) {
      start = hamiltonian_.has_gauge() ? best_of_several(start) : cloud(start, finest());
      start = minimised(std::move(start), false, settings_.max_iterations);
    }
    start = start.move_to(device_);
    result_.observables = Observer(operators_).measure({start.data()}, 0).front();
    result_.psi = std::move(start);
    if (!result_.failure)
      result_.failure = check_stationary_state(operators_, result_.observables, settings_.allowed);
    if (!result_.failure && !has_converged(result_.descent)) {
      result_.failure = unless_allowed(
          Check::convergence, settings_.allowed,
          cat("the search is unconverged: the residual is ", rounded(result_.descent.residual, 2), " after ",
              result_.descent.iterations, " iterations; raise --max-iterations or --tolerance (now ",
              rounded(result_.descent.tolerance, 2), ")"));
    }
    return std::move(result_);
  }

 private:
  struct Start {
    enum Pattern : std::uint8_t { given, lattice, winding, random } pattern;
    Index count;

    auto operator<=>(const Start&) const = default;
  };
  struct Candidate {
    Buffer<Complex> psi;
    double energy = HUGE_VAL;
    Start start{};
  };

  bool attracts() const { return hamiltonian_.coupling.value() < 0; }
  std::size_t finest() const { return levels_.size() - 1; }
  Minimiser::Report report(const std::string& stage) const {
    if (!settings_.progress) return {};
    return [this, stage](const Descent& descent) { settings_.progress(stage, descent); };
  }

  Buffer<Complex> relaxed(const Hamiltonian& hamiltonian, std::size_t level, Buffer<Complex> psi,
                          double tolerance, Index iterations) const {
    Operators operators(hamiltonian, levels_[level], device_);
    Minimiser minimiser(operators, std::move(psi));
    minimiser.run(tolerance, std::min(iterations, settings_.max_iterations),
                  report(cat("a grid of ", levels_[level].size(), " points")));
    return minimiser.take_state();
  }

  // Relaxes on each grid from `level` up to, but not on, `target`.
  Buffer<Complex> refined(const Hamiltonian& hamiltonian, Buffer<Complex> psi, std::size_t level,
                          std::size_t target, Index iterations) const {
    for (; level < target; ++level) {
      psi = relaxed(hamiltonian, level, std::move(psi), settings_.tolerance / 2, iterations);
      psi = fft::resample(std::move(psi), levels_[level].points, levels_[level + 1].points);
    }
    return psi;
  }

  Hamiltonian without_gauge() const {
    return {.potential = hamiltonian_.effective_potential(), .coupling = hamiltonian_.coupling};
  }

  // A guess at the ground state without the gauge field. That has no node, and with repulsion it is unique.
  Buffer<Complex> cloud(const Buffer<Complex>& start, std::size_t target) const {
    const Box& box = levels_.front();
    Buffer<Complex> psi = decimated(start, levels_.back(), box);
    for (Complex& value : psi.span()) value = {std::sqrt(abs2(value)), 0};
    if (attracts()) {
      add_noise(psi.span(), 0.01, settings_.seed);  // a symmetric state may be a saddle
      return psi;
    }
    // Wells that the start leaves empty would never fill.
    const Buffer<double> v = expr::Sampler(hamiltonian_.effective_potential(), box, Device::cpu).sample(0);
    const double least = std::ranges::min(v.span());
    const double volume = box.cell_volume() * static_cast<double>(box.size());
    const double depth = 10 * box.least_kinetic_energy() + 10 * hamiltonian_.coupling.value() / volume;
    for (Index i = 0; i < psi.size(); ++i)
      psi[i].re += 0.1 / std::sqrt(volume) / square(1 + square((v[i] - least) / depth));
    return refined(without_gauge(), std::move(psi), 0, target, coarse_iterations);
  }

  TrialStates trials_on(std::size_t level, const Buffer<Complex>& start) const {
    Buffer<Complex> psi = relaxed(without_gauge(), level, cloud(start, level), 1e-4, coarse_iterations);
    return {hamiltonian_, levels_[level], psi.move_to(Device::cpu)};
  }

  bool resolves(std::size_t level, const TrialStates& trials) const {
    Buffer<Complex> psi = trials.is_threaded()
                              ? trials.with_vortices(trials.expected_vortices(), settings_.seed)
                              : trials.with_random_phase(1);
    psi = relaxed(hamiltonian_, level, std::move(psi), 1e-4, 100);
    Operators operators(hamiltonian_, levels_[level], device_);
    const Triple<double> tail = Observer(operators).measure({psi.data()}, 0).front().tail;
    return std::max({tail.x, tail.y, tail.z}) < race_tail;
  }

  // Relaxes the starts, as many at once as the device gains from, and keeps the lowest.
  void race(std::size_t level, const std::vector<Start>& starts,
            const std::function<Buffer<Complex>(const Start&)>& make, Candidate& best) {
    const Index size = levels_[level].size();
    const Index together = std::max<Index>(points_that_fill(device_) / size, 1);
    for (Index first = 0; first < std::ssize(starts); first += together) {
      const Index count = std::min(together, std::ssize(starts) - first);
      Hamiltonian batch = hamiltonian_;
      batch.members.resize(count);
      Buffer<Complex> psi(Device::cpu, size * count);
      for (Index i = 0; i < count; ++i) make(starts[first + i]).download(&psi[i * size]);
      Operators operators(batch, levels_[level], device_);
      Minimiser minimiser(operators, std::move(psi));
      const auto descents = minimiser.run(std::max(race_tolerance, settings_.tolerance),
                                          std::min(race_iterations, settings_.max_iterations),
                                          report(cat("start ", result_.start_energies.size() + 1)));
      psi = minimiser.take_state().move_to(Device::cpu);
      for (Index i = 0; i < count; ++i) {
        result_.start_energies.push_back(descents[i].energy);
        if (!best.psi.empty() && !(descents[i].energy < best.energy - 1e-8 * descents[i].scale)) continue;
        best = {Buffer<Complex>(Device::cpu, psi.span().subspan(i * size, size)), descents[i].energy,
                starts[first + i]};
      }
    }
  }

  // The given state, vortex counts on either side of the expected one, a ring's windings, and random fields.
  std::vector<Start> first_starts(const TrialStates& trials, Index apart) const {
    std::vector<Start> starts{{Start::given, 0}};
    const Index windings = trials.has_hole() ? 2 : 0;
    for (Index i = 0; i < windings; ++i) starts.push_back({Start::winding, trials.lower_winding() + i});
    const Index lattices = trials.is_threaded() ? settings_.starts - 2 - windings : 0;
    const Index fewest = std::max<Index>(trials.expected_vortices() - (lattices - 1) / 2 * apart, 0);
    for (Index i = 0; i < lattices; ++i) starts.push_back({Start::lattice, fewest + i * apart});
    for (Index i = 0; i < settings_.starts; ++i) starts.push_back({Start::random, i});
    starts.resize(settings_.starts);
    return starts;
  }

  Buffer<Complex> best_of_several(const Buffer<Complex>& given) {
    std::size_t level = 0;
    TrialStates trials = trials_on(level, given);
    while (level < finest() && !resolves(level, trials)) trials = trials_on(++level, given);
    const auto make = [&](const Start& start) {
      if (start.pattern == Start::lattice)
        return trials.with_vortices(start.count, settings_.seed + start.count);
      if (start.pattern == Start::random)
        return trials.with_random_phase(2 * settings_.seed + start.count + 1);
      Buffer<Complex> psi = start.pattern == Start::winding
                                ? trials.with_winding(start.count)
                                : decimated(given, levels_.back(), levels_[level]);
      add_noise(psi.span(), 0.02, settings_.seed);
      return psi;
    };

    const Index apart =
        std::max<Index>(std::lround(std::sqrt(static_cast<double>(trials.expected_vortices())) / 4), 1);
    std::vector<Start> round = first_starts(trials, apart);
    std::set<Start> tried(round.begin(), round.end());
    Candidate best;
    for (int rounds = 0; rounds < most_rounds && !round.empty(); ++rounds) {
      race(level, std::exchange(round, {}), make, best);
      // The winner's neighbours go next, until it has beaten them all.
      if (best.start.pattern != Start::lattice && best.start.pattern != Start::winding) break;
      for (const Index change : {Index{-1}, Index{1}, -apart, apart}) {
        const Start next{best.start.pattern, best.start.count + change};
        if ((next.count >= 0 || next.pattern == Start::winding) && tried.insert(next).second)
          round.push_back(next);
      }
    }
    return refined(hamiltonian_, best.psi.move_to(device_), level, finest(), 3 * race_iterations);
  }

  Buffer<Complex> minimised(Buffer<Complex> psi, bool pinned, Index iterations) {
    Minimiser minimiser(operators_, std::move(psi));
    if (pinned) minimiser.pin_phase();
    result_.descent = minimiser.run(settings_.tolerance, iterations, report("the full grid")).front();
    return minimiser.take_state();
  }

  // An excited state is a saddle, which the grid's own asymmetry can push a free search off: a triple vortex
  // splits and leaves. So if the start's phase is that of a stationary state, as far as the grid can tell,
  // a free search must end at that state's energy.
  Buffer<Complex> relaxed_start(const Buffer<Complex>& start) {
    const Index most = settings_.max_iterations;
    Buffer<Complex> pinned = minimised(start.copy_to(device_), true, std::min(race_iterations, most));
    const Descent held = result_.descent;
    const Triple<double> tail = Observer(operators_).measure({pinned.data()}, 0).front().tail;
    pinned = minimised(std::move(pinned), false, 0).move_to(Device::cpu);
    const double grid_error = 30 * std::sqrt(tail.x + tail.y + tail.z) + 10 * held.tolerance;
    if (!has_converged(held) || result_.descent.residual > std::min(grid_error, 0.03)) {
      return minimised(start.copy_to(device_), false, most);
    }
    const double reach = std::max(10 * square(result_.descent.residual), 1e-12) * held.scale;
    Buffer<Complex> free = minimised(pinned.copy_to(device_), false, most);
    if (has_converged(result_.descent) && result_.descent.energy > held.energy - reach) return free;
    result_.descent = held;
    return pinned;
  }

  const Hamiltonian& hamiltonian_;
  Device device_;
  const SearchSettings& settings_;
  std::vector<Box> levels_;
  Operators operators_;
  StationaryState result_{};
};

}  // namespace

StationaryState find_stationary_state(const Hamiltonian& hamiltonian, const Grid& grid, Device device,
                                      Buffer<Complex> start, const SearchSettings& settings) {
  return Search(hamiltonian, grid, device, settings).run(std::move(start));
}

}  // namespace coldfield::gpe
