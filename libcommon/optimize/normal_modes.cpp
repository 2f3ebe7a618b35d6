#include "optimize/normal_modes.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "optimize/shifted_solver.hpp"
#include "optimize/subspace.hpp"

namespace coldfield::optimize {
namespace {

// The first search needs only the signs of A's eigenvalues.
constexpr double sign_tolerance = 0.05;
constexpr Index neighbours = 3;
// So many steps of the shifted solver count as an iteration.
constexpr Index steps_per_iteration = 100;
constexpr Index quick_iterations = 20;
// Passengers are limited by the time that the dense problems take, and by memory.
constexpr Index most_passengers = 24;
constexpr Index most_passenger_points = Index{1} << 27;

// So many more than the wanted ones are iterated: they widen the gap that sets the pace.
Index guards(Index wanted) { return 2 + wanted / 5; }

// The solutions that an iteration refines.
struct Block {
  std::vector<RitzMode> members;
  Index wanted;                      // the first ones, which must converge
  Index missing;                     // the fields that it lacks for its full size
  std::vector<RitzMode> passengers;  // they stay in the subspace, but are not refined
  double top = HUGE_VAL;             // a mode of higher |frequency| lies among others that the block lacks
};

struct Residual {
  Index column;
  double norm;
  double floor;
};

Matrix side_by_side(const std::vector<RitzMode>& members, Matrix RitzMode::* part, Index rows) {
  Index count = 0;
  for (const RitzMode& member : members) count += (member.*part).cols();
  Matrix all(rows, count);
  count = 0;
  for (const RitzMode& member : members) {
    all.middleCols(count, (member.*part).cols()) = member.*part;
    count += (member.*part).cols();
  }
  return all;
}

class Search {
 public:
  Search(const ModeProblem& problem, const ModeSettings& settings)
      : problem_(problem),
        settings_(settings),
        products_(problem.excluded.device),
        subspace_(problem, products_) {}

  NormalModes run() {
    subspace_.reserve(fields_needed(settings_.count) / 2);
    extend({}, 1 + guards(0));
    const bool knows_signs = converge(Goal::signs);
    const Index guessed = problem_.guess ? 2 * settings_.count : 0;
    extend({}, 2 * (settings_.count + guards(settings_.count)) - guessed, guessed);
    bool converged = converge(Goal::modes);
    // The answer stands only if it passes with fresh images.
    for (Index before = -1; converged && iterations_ > before;) {
      before = iterations_;
      subspace_.refresh();
      converged = converge(Goal::modes);
    }
    return result(converged && knows_signs);
  }

 private:
  enum class Goal : std::uint8_t { signs, modes };

  // Adds corrections from these members' residuals, which are the first spare fields, or else guesses. Random
  // fields follow. A mode above the block's top is no extreme of anything, so its correction needs its own
  // shift.
  void extend(const std::vector<RitzMode>& active, Index random, Index guessed = 0) {
    if (active.empty()) subspace_.reserve(subspace_.dimension() + guessed + random);
    if (guessed > 0) problem_.guess(subspace_.spare(guessed));
    const auto is_embedded = [&](const RitzMode& member) {
      return std::abs(member.mode.frequency) > block_.top;
    };
    Index done = guessed;
    for (auto first = active.begin(); first != active.end();) {
      const bool embedded = is_embedded(*first);
      std::vector<double> frequencies;
      Index count = 0;
      for (; first != active.end() && is_embedded(*first) == embedded; ++first) {
        frequencies.push_back(first->mode.frequency);
        count += first->vector.cols();
      }
      const Fields run = subspace_.spare(done + count).part(done, count);
      const auto exclude = [&](const Fields& fields) { products_.exclude(problem_.excluded, fields); };
      if (embedded) {
        iterations_ += solve_shifted(problem_, exclude, frequencies, run) / steps_per_iteration;
      } else {
        problem_.precondition(run);
      }
      done += count;
    }
    const Fields noise = subspace_.spare(done + random).part(done, random);
    fill_with_noise(noise, noise_used_);
    noise_used_ += noise.points * noise.count;
    problem_.precondition(noise);
    subspace_.grow(done + random);
  }

  // A slow search has met more soft modes than the block holds, as a vortex lattice has. Keeping them removes
  // them from the residuals.
  Index passengers() const {
    const Index most = std::min(most_passengers, most_passenger_points / problem_.excluded.points);
    return std::clamp<Index>((iterations_ - quick_iterations) / 2, 0, most);
  }

  // The eigenvectors of A up to the first positive one. `frequency` holds the eigenvalue.
  Block lowest_directions() {
    const auto [values, vectors] = symmetric_spectrum(subspace_.energy());
    const Index negative = (values.array() < problem_.uncertainty).count();
    if (negative > ModeSettings::max_negative_directions) {
      fail("the energy falls in over ", ModeSettings::max_negative_directions,
           " directions from this state, so it has too many unstable modes to list; use a lower state");
    }
    // A degenerate level needs a random start for each of its members.
    const Index size = negative + 1 + guards(2 * negative);
    Block block{{}, negative + 1, std::max<Index>(size - directions_, 0)};
    directions_ += block.missing;
    const Index refined = size + passengers();
    for (Index k = 0; k < std::min(refined, values.size()); ++k)
      block.members.push_back({{.frequency = values[k]}, true, vectors.col(k), values[k] * vectors.col(k)});
    for (Index k = refined; k < std::min(refined + passengers(), values.size()); ++k)
      block.passengers.push_back({.vector = vectors.col(k)});
    return block;
  }

  // All unstable modes stay, wanted or not, as they hold the negative directions.
  Block lowest_modes() const {
    Block block{ritz_modes(subspace_.energy(), subspace_.symplectic(), problem_.uncertainty), 0, 0};
    const Index found = std::ssize(block.members);
    Index listed = 0;
    for (const RitzMode& member : block.members) {
      if (member.mode.kind == ModeKind::stable && listed >= settings_.count) break;
      listed += member.listed ? 1 : 0;
      ++block.wanted;
    }
    block.missing = 2 * std::max<Index>(settings_.count - listed, 0);
    const Index size = std::min(found, block.wanted + guards(settings_.count));
    if (size < found) block.top = block.members[size - 1].mode.frequency;
    // The next modes, and the neighbours of those that lie higher.
    std::vector<char> rides(found);
    for (Index k = size; k < std::min<Index>(size + passengers(), found); ++k) rides[k] = 1;
    for (const RitzMode& member : std::span(block.members).first(size)) {
      const double frequency = std::abs(member.mode.frequency);
      if (frequency <= block.top) continue;
      Index above = size;
      while (above < found && block.members[above].mode.frequency < frequency) ++above;
      for (Index k = std::max(above - neighbours, size); k < std::min(above + neighbours, found); ++k)
        rides[k] = 1;
    }
    for (Index k = size; k < found; ++k) {
      if (rides[k] != 0) block.passengers.push_back(block.members[k]);
    }
    block.members.resize(size);
    return block;
  }

  // Shrinks the subspace to the block and the steps that led to it, and puts the block's residuals in the
  // spare fields. Returns each member's residual, and the part of it that no iteration can remove.
  std::vector<Residual> restart(Goal goal, const Matrix& previous) {
    const Index dimension = subspace_.dimension();
    const Matrix x = side_by_side(block_.members, &RitzMode::vector, dimension);
    const Matrix y = side_by_side(block_.members, &RitzMode::rate, dimension);
    const Matrix riding = side_by_side(block_.passengers, &RitzMode::vector, dimension);
    Matrix spanning = Matrix::Zero(dimension, x.cols() + riding.cols() + previous.cols());
    spanning.leftCols(x.cols()) = x;
    spanning.middleCols(x.cols(), riding.cols()) = riding;
    spanning.topRightCorner(previous.rows(), previous.cols()) = previous;
    const Matrix kept = orthonormal_columns(spanning);
    subspace_.shrink(kept);
    subspace_.reserve(kept.cols() + x.cols() + block_.missing);
    const Matrix to_kept = kept.transpose();
    const Matrix kept_x = product(to_kept, x);
    const Matrix kept_y = product(to_kept, y);
    // Zero modes and crossings are solved for an A that is changed within its uncertainty. That leaves a
    // residual within the subspace, which would swamp the corrections.
    const Matrix inside = product(subspace_.energy(), kept_x) -
                          (goal == Goal::signs ? kept_y : product(subspace_.symplectic(), kept_y));
    const bool matters = inside.norm() > 0.01 * settings_.tolerance * problem_.least_energy;
    const std::vector<double> squares =
        subspace_.residuals(kept_x.topRows(x.cols()), goal == Goal::signs ? Complex{1, 0} : Complex{0, 1},
                            kept_y.topRows(x.cols()), matters ? inside : Matrix());
    std::vector<Residual> residuals;
    Index column = 0;
    for (RitzMode& member : block_.members) {
      const Index width = member.vector.cols();
      member.vector = kept_x.middleCols(column, width);
      residuals.push_back({column, std::sqrt(squares[column] + (width > 1 ? squares[column + 1] : 0)),
                           problem_.rounding + inside.middleCols(column, width).norm()});
      column += width;
    }
    return residuals;
  }

  bool converge(Goal goal) {
    const double tolerance = goal == Goal::signs ? sign_tolerance : settings_.tolerance;
    Matrix previous;
    for (;; ++iterations_) {
      block_ = goal == Goal::signs ? lowest_directions() : lowest_modes();
      if (subspace_.is_whole_space()) block_.missing = 0;
      const std::vector<Residual> residuals = restart(goal, previous);
      std::vector<RitzMode> active;
      Index moved = 0;
      double worst = 0;
      for (Index k = 0; k < std::ssize(residuals); ++k) {
        const auto [column, norm, floor] = residuals[k];
        NormalMode& mode = block_.members[k].mode;
        const double scale = std::max(std::hypot(mode.frequency, mode.growth), problem_.least_energy);
        mode.residual = norm / scale;
        if (norm <= tolerance * scale + floor) continue;
        if (k < block_.wanted) worst = std::max(mode.residual, worst);
        active.push_back(block_.members[k]);
        for (Index i = column; i < column + active.back().vector.cols(); ++i, ++moved) {
          if (moved < i) subspace_.spare(i + 1).part(i, 1).copy_to(subspace_.spare(i)[moved]);
        }
      }
      if (worst == 0 && block_.missing == 0) return true;
      if (iterations_ >= settings_.max_iterations) return false;
      if (settings_.report) settings_.report(iterations_, worst);
      previous = side_by_side(active, &RitzMode::vector, subspace_.dimension());
      extend(active, block_.missing);
    }
  }

  NormalModes result(bool converged) {
    NormalModes found{.iterations = iterations_, .converged = converged};
    std::vector<RitzMode>& members = block_.members;
    const Matrix all = side_by_side(members, &RitzMode::vector, subspace_.dimension());
    const Matrix pairing = product(all.transpose(), subspace_.symplectic());
    std::erase_if(members, [](const RitzMode& member) { return !member.listed; });
    for (RitzMode& member : members) {
      found.growing += member.mode.kind == ModeKind::growing ? 1 : 0;
      found.negative_energy += member.mode.kind == ModeKind::negative_energy ? 1 : 0;
      if (member.mode.kind == ModeKind::zero) member.mode.frequency = member.mode.growth = 0;
      Matrix pair = Matrix::Zero(member.vector.rows(), 2);
      pair.leftCols(member.vector.cols()) = member.vector;
      member.vector = pair;
    }
    members.resize(std::min(std::ssize(members), settings_.count));
    std::ranges::sort(members, {}, [](const RitzMode& member) { return member.mode.frequency; });
    for (const RitzMode& member : members) {
      found.modes.push_back(member.mode);
      // A mode pairs only with itself, or if it grows with the one that decays.
      found.sensitivities.push_back(1 / (std::sqrt(2) * product(pairing, member.vector).norm() + 1e-30));
    }
    found.fields = subspace_.take(side_by_side(members, &RitzMode::vector, subspace_.dimension()));
    return found;
  }

  const ModeProblem& problem_;
  const ModeSettings& settings_;
  FieldProducts products_;
  Subspace subspace_;
  Block block_{};
  Index directions_ = 1 + guards(0);  // random starts of the first search
  Index iterations_ = 0;
  std::uint64_t noise_used_ = 0;
};

}  // namespace

// Two fields for a mode, for its last step and for its residual, and their images.
Index fields_needed(Index count) { return 12 * (count + guards(count)); }

NormalModes find_normal_modes(const ModeProblem& problem, const ModeSettings& settings) {
  return Search(problem, settings).run();
}

}  // namespace coldfield::optimize
