#include "gpe/ground_state.hpp"

#include <algorithm>
#include <cmath>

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

// The grid, halved again and again. The coarsest comes first.
std::vector<Box> levels_of(const Box& grid) {
  std::vector<Box> levels{grid};
  for (;;) {
    Box coarser = levels.front();
    for (int axis = 0; axis < grid.dims; ++axis) {
      if (coarser.points[axis] >= 2 * coarsest_points)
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
        levels_(attracts() ? std::vector<Box>{grid} : levels_of(grid)),
        operators_(hamiltonian, grid, device) {
    operators_.require_finite(0, grid.units);
  }

  StationaryState run(Buffer<Complex> start) {
    if (!settings_.keep_start) result_.failure = check_confinement(operators_, settings_.allowed);
    if (!result_.failure) {
      if (!settings_.keep_start)
        start = hamiltonian_.has_gauge() ? best_of_several(start) : cloud(start, finest());
      Minimiser minimiser(operators_, std::move(start));
      if (settings_.pin_phase) minimiser.pin_phase();
      result_.descent =
          minimiser.run(settings_.tolerance, settings_.max_iterations, report("the full grid")).front();
      start = minimiser.take_state();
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
  struct Candidate {
    Buffer<Complex> psi;
    double energy = HUGE_VAL;
    Index vortices = -1;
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

  // Relaxes the candidates, as many at once as the device gains from, and keeps the lowest.
  void race(std::size_t level, Index count, const std::function<Candidate(Index)>& make, Candidate& best) {
    const Index size = levels_[level].size();
    const Index together = std::max<Index>(points_that_fill(device_) / size, 1);
    for (Index first = 0; first < count; first += together) {
      Hamiltonian batch = hamiltonian_;
      batch.members.resize(std::min(together, count - first));
      Buffer<Complex> psi(Device::cpu, size * std::ssize(batch.members));
      std::vector<Index> vortices;
      for (Index i = 0; i < std::ssize(batch.members); ++i) {
        const Candidate candidate = make(first + i);
        candidate.psi.download(&psi[i * size]);
        vortices.push_back(candidate.vortices);
      }
      Operators operators(batch, levels_[level], device_);
      Minimiser minimiser(operators, std::move(psi));
      const auto descents = minimiser.run(std::max(race_tolerance, settings_.tolerance),
                                          std::min(race_iterations, settings_.max_iterations),
                                          report(cat("start ", result_.start_energies.size() + 1)));
      psi = minimiser.take_state().move_to(Device::cpu);
      for (Index i = 0; i < std::ssize(descents); ++i) {
        result_.start_energies.push_back(descents[i].energy);
        if (!best.psi.empty() && !(descents[i].energy < best.energy - 1e-8 * descents[i].scale)) continue;
        best = {Buffer<Complex>(Device::cpu, psi.span().subspan(i * size, size)), descents[i].energy,
                vortices[i]};
      }
    }
  }

  Buffer<Complex> best_of_several(const Buffer<Complex>& start) {
    std::size_t level = 0;
    TrialStates trials = trials_on(level, start);
    while (level < finest() && !resolves(level, trials)) trials = trials_on(++level, start);

    // Vortex counts on either side of the expected one, and further on while an outermost one wins.
    const Index lattices = trials.is_threaded() ? std::max<Index>(settings_.starts - 2, 0) : 0;
    const Index apart =
        std::max<Index>(std::lround(std::sqrt(static_cast<double>(trials.expected_vortices())) / 4), 1);
    Index fewest = std::max<Index>(trials.expected_vortices() - (lattices - 1) / 2 * apart, 0);
    Index most = fewest + (lattices - 1) * apart;
    const auto lattice = [&](Index count) {
      return Candidate{trials.with_vortices(count, settings_.seed + count), HUGE_VAL, count};
    };
    Candidate best;
    race(
        level, settings_.starts,
        [&](Index i) -> Candidate {
          if (i > lattices) return {trials.with_random_phase(2 * settings_.seed + i)};
          if (i > 0) return lattice(fewest + (i - 1) * apart);
          Candidate given{decimated(start, levels_.back(), levels_[level])};
          add_noise(given.psi.span(), 0.02, settings_.seed);
          return given;
        },
        best);
    for (int round = 0; round < 10 && lattices > 1; ++round) {
      const bool fewer = best.vortices == fewest && fewest >= apart;
      if (!fewer && best.vortices != most) break;
      const Index count = fewer ? std::min<Index>(3, fewest / apart) : 3;
      const Index first = fewer ? fewest -= count * apart : std::exchange(most, most + count * apart) + apart;
      race(level, count, [&](Index i) { return lattice(first + i * apart); }, best);
    }
    return refined(hamiltonian_, best.psi.move_to(device_), level, finest(), 3 * race_iterations);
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
