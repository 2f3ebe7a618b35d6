#include "gpe/ground_state.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "fft/grid_transform.hpp"
#include "gpe/initial_state.hpp"
#include "gpe/populations.hpp"
#include "gpe/start_maker.hpp"

namespace coldfield::gpe {
namespace {

constexpr Index coarsest_points = 24;
// Starts are compared at this residual, on the coarsest grid whose spectral tail is under `race_tail`.
constexpr double race_tolerance = 1e-5;
constexpr double race_tail = 1e-6;
constexpr Index race_iterations = 1000;
constexpr Index coarse_iterations = 300;
// A coarse grid goes on past that residual only if its tail is under this.
constexpr double polished_tail = 1e-12;
constexpr double cloud_tolerance = 1e-4;
constexpr Index trial_iterations = 40;
constexpr int most_rounds = 20;
// Of the dipolar energy, that periodic images may change.
constexpr double image_share = 1e-9;

// The grid, halved again and again. The coarsest comes first.
std::vector<Box> levels_of(const Box& grid, Index least_points) {
  std::vector<Box> levels{grid};
  for (;;) {
    const Box coarser = halved(levels.front(), least_points);
    if (coarser.points == levels.front().points) return levels;
    levels.insert(levels.begin(), coarser);
  }
}

// By the nearest point: it is only a guess, and it spares the full grid's transform.
Buffer<Complex> decimated(const Buffer<Complex>& psi, const Box& from, const Box& to) {
  const Shape shape = to.shape(psi.size() / from.size());
  Triple<std::vector<Index>> nearest;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index i = 0; i < to.points[axis]; ++i) {
      nearest[axis].push_back((2 * i * from.points[axis] + to.points[axis] - 1) / (2 * to.points[axis]) *
                              from.shape().stride(axis));
    }
  }
  Buffer<Complex> coarse(Device::cpu, shape.size());
#pragma omp parallel for if (coarse.size() > 8192)
  for (Index row = 0; row < shape.lines(0); ++row) {
    const Point first = shape.point(row * to.points.x);
    const Complex* source = &psi[first.member * from.size() + nearest.y[first.at.y] + nearest.z[first.at.z]];
    for (Index i = 0; i < to.points.x; ++i) coarse[first.index + i] = source[nearest.x[i]];
  }
  return coarse;
}

double largest_tail(Operators& operators, const Buffer<Complex>& psi) {
  const Triple<double> tail = Observer(operators).measure({psi.data()}, 0).front().tail;
  return std::max({tail.x, tail.y, tail.z});
}

class Search {
 public:
  Search(const Hamiltonian& hamiltonian, const Grid& grid, Device device, const SearchSettings& settings)
      : hamiltonian_(hamiltonian.closed()),
        device_(device),
        settings_(settings),
        attracts_(hamiltonian_.may_attract()),
        // An attractive cloud can fall into the wrong minimum on a grid that is too coarse.
        levels_(levels_of(grid, attracts_ ? Grid::max_axis_points : coarsest_points)),
        operators_(hamiltonian_, grid, device) {
    operators_.require_finite(0, grid.units);
  }

  StationaryState run(const Buffer<Complex>& given) {
    if (!hamiltonian_.mixture.empty()) populations_ = component_norms(given.span(), levels_.back());
    if (!settings_.keep_start) result_.failure = check_confinement(operators_, settings_.allowed);
    Buffer<Complex> psi;
    if (settings_.pin_phase) {
      psi = minimised(given.copy_to(device_), true, settings_.max_iterations);
    } else if (settings_.keep_start) {
      psi = relaxed_start(given);
    } else if (!result_.failure) {
      const bool many_minima = hamiltonian_.has_gauge() || (!hamiltonian_.mixture.empty() && !attracts_);
      psi = many_minima ? best_of_several(given) : refined(guess(given), 0, coarse_iterations);
      psi = minimised(std::move(psi), false, settings_.max_iterations);
    } else {
      psi = given.copy_to(device_);
    }
    result_.psi = psi.move_to(device_);
    Observer observer(operators_);
    result_.observables = observer.measure({result_.psi.data()}, 0).front();
    result_.components = observer.components();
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
    Start start{};
  };

  std::size_t finest() const { return levels_.size() - 1; }
  Minimiser::Report report(const std::string& stage) const {
    if (!settings_.progress) return {};
    return [this, stage](const Descent& descent) { settings_.progress(stage, descent); };
  }

  Buffer<Complex> relaxed(Operators& operators, Buffer<Complex> psi, double tolerance,
                          Index iterations) const {
    psi = psi.move_to(device_);
    operators.fit_dipoles({psi.data()}, image_share);
    Minimiser minimiser(operators, std::move(psi), populations_);
    minimiser.run(tolerance, std::min(iterations, settings_.max_iterations),
                  report(cat("a grid of ", operators.box().size(), " points")));
    return minimiser.take_state();
  }

  Buffer<Complex> finer(Buffer<Complex> psi, std::size_t level) const {
    return fft::resample(std::move(psi), levels_[level].points, levels_[level + 1].points);
  }

  // Relaxes on each grid from `level` up to, but not on, the finest.
  Buffer<Complex> refined(Buffer<Complex> psi, std::size_t level, Index iterations) const {
    for (; level < finest(); ++level) {
      Operators operators(hamiltonian_, levels_[level], device_);
      // A residual under the grid's own error would be lost on the next one.
      const double target = settings_.tolerance / 2;
      psi = relaxed(operators, std::move(psi), std::max(race_tolerance, target), iterations);
      double tail = largest_tail(operators, psi);
      if (race_tolerance > target && tail < polished_tail) {
        psi = relaxed(operators, std::move(psi), target, iterations);
        tail = largest_tail(operators, psi);
      }
      // Once the state has no finer detail, the grids between have nothing to add.
      if (tail < std::min(square(target), 1e-16))
        return fft::resample(std::move(psi), levels_[level].points, levels_.back().points);
      psi = finer(std::move(psi), level);
    }
    return psi;
  }

  // At the ground state without the gauge field, on the coarsest grid. That state has no node, and with
  // repulsion it is unique.
  Buffer<Complex> guess(const Buffer<Complex>& start) const {
    const Box& box = levels_.front();
    Buffer<Complex> psi = decimated(start, levels_.back(), box);
    for (Complex& value : psi.span()) value = {std::sqrt(abs2(value)), 0};
    // Atoms cannot scatter into a component that is exactly empty.
    for (Index i = 0; i < box.size() && attracts_ && hamiltonian_.mixes(); ++i) {
      double whole = 0;
      for (Index j = i; j < psi.size(); j += box.size()) whole += psi[j].re;
      for (Index j = i; j < psi.size(); j += box.size())
        psi[j] += normal_noise(settings_.seed, -1 - j / box.size()) * (0.05 * whole);
    }
    if (attracts_) {
      add_noise(psi.span(), 0.01, settings_.seed);  // a symmetric state may be a saddle
      return psi;
    }
    // Wells that the start leaves empty would never fill.
    const double volume = box.cell_volume() * static_cast<double>(box.size());
    for (int c = 0; c < hamiltonian_.components(); ++c) {
      const Hamiltonian one = hamiltonian_.component(c);
      const Buffer<double> v = expr::Sampler(one.effective_potential(), box, Device::cpu).sample(0);
      const double least = std::ranges::min(v.span());
      const double depth = 10 * box.least_kinetic_energy() + 10 * one.coupling.value() / volume;
      for (Index i = 0; i < v.size(); ++i)
        psi[c * v.size() + i].re += 0.1 / std::sqrt(volume) / square(1 + square((v[i] - least) / depth));
    }
    return psi;
  }

  // The coarsest grid that resolves a typical start, once it has relaxed a little.
  std::pair<std::size_t, StartMaker> starts_on_a_fit_grid(const Buffer<Complex>& given) const {
    Buffer<Complex> cloud = guess(given);
    for (std::size_t level = 0;; cloud = finer(std::move(cloud), level++)) {
      const Box& box = levels_[level];
      Operators bare(hamiltonian_.without_gauge(), box, device_);
      cloud = relaxed(bare, std::move(cloud), cloud_tolerance, coarse_iterations);
      StartMaker maker(hamiltonian_, box, cloud.copy_to(Device::cpu), decimated(given, levels_.back(), box),
                       settings_.seed);
      if (level == finest()) return {level, std::move(maker)};
      Operators operators(hamiltonian_, box, device_);
      const Buffer<Complex> psi = relaxed(operators, maker.make(maker.typical()), 1e-4, trial_iterations);
      if (largest_tail(operators, psi) < race_tail) return {level, std::move(maker)};
    }
  }

  // Relaxes the starts, as many at once as the device gains from, and keeps the lowest.
  void race(std::size_t level, const std::vector<Start>& starts, const StartMaker& maker, Candidate& best) {
    const Index size = levels_[level].size() * hamiltonian_.components();
    const Index together = std::max<Index>(points_that_fill(device_) / size, 1);
    for (Index first = 0; first < std::ssize(starts); first += together) {
      const Index count = std::min(together, std::ssize(starts) - first);
      Hamiltonian batch = hamiltonian_;
      batch.members.resize(count);
      Buffer<Complex> psi(Device::cpu, size * count);
#pragma omp parallel for if (count > 1)
      for (Index i = 0; i < count; ++i) maker.make(starts[first + i]).download(&psi[i * size]);
      psi = psi.move_to(device_);
      Operators operators(batch, levels_[level], device_);
      operators.fit_dipoles({psi.data()}, image_share);
      Minimiser minimiser(operators, std::move(psi), populations_);
      const auto descents = minimiser.run(std::max(race_tolerance, settings_.tolerance),
                                          std::min(race_iterations, settings_.max_iterations),
                                          report(cat("start ", result_.start_energies.size() + 1)));
      psi = minimiser.take_state();
      for (Index i = 0; i < count; ++i) {
        result_.start_energies.push_back(descents[i].energy);
        if (!best.psi.empty() && !(descents[i].energy < best.energy - 1e-8 * descents[i].scale)) continue;
        best = {Buffer<Complex>(device_, size), descents[i].energy, starts[first + i]};
        copy_bytes(best.psi.data(), device_, psi.data() + i * size, device_, best.psi.bytes());
      }
    }
  }

  Buffer<Complex> best_of_several(const Buffer<Complex>& given) {
    const auto [level, maker] = starts_on_a_fit_grid(given);
    std::vector<Start> round = maker.first_round(settings_.starts);
    std::set<Start> tried(round.begin(), round.end());
    Candidate best;
    for (int rounds = 0; rounds < most_rounds && !round.empty(); ++rounds) {
      race(level, round, maker, best);
      // The winner's neighbours go next, until it has beaten them all.
      round = maker.neighbours(best.start);
      std::erase_if(round, [&](const Start& start) { return !tried.insert(start).second; });
    }
    return refined(std::move(best.psi), level, 3 * race_iterations);
  }

  // A cloud that spreads as it relaxes may need more padding than it did at first.
  Buffer<Complex> minimised(Buffer<Complex> psi, bool pinned, Index iterations) {
    psi = psi.move_to(device_);
    operators_.fit_dipoles({psi.data()}, image_share / 10);
    for (;;) {
      Minimiser minimiser(operators_, std::move(psi), populations_);
      if (pinned) minimiser.pin_phase();
      result_.descent = minimiser.run(settings_.tolerance, iterations, report("the full grid")).front();
      psi = minimiser.take_state();
      if (!operators_.widen_dipoles({psi.data()}, image_share)) return psi;
    }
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

  Hamiltonian hamiltonian_;
  Device device_;
  const SearchSettings& settings_;
  bool attracts_;
  std::vector<double> populations_{1};
  std::vector<Box> levels_;
  Operators operators_;
  StationaryState result_{};
};

}  // namespace

StationaryState find_stationary_state(const Hamiltonian& hamiltonian, const Grid& grid, Device device,
                                      const Buffer<Complex>& start, const SearchSettings& settings) {
  return Search(hamiltonian, grid, device, settings).run(start);
}

}  // namespace coldfield::gpe
