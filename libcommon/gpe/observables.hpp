#pragma once

#include <optional>
#include <vector>

#include "device/graph.hpp"
#include "device/sums.hpp"
#include "gpe/operators.hpp"
#include "gpe/wave.hpp"

namespace coldfield::gpe {

// The spectral tail is the modes above this share of an axis's largest wave number.
constexpr double tail_start = 0.8;
// The points at either end of an axis that count as its edge.
COLDFIELD_HD Index edge_points(Index points) { return points < 32 ? 1 : points / 32; }

// A component with less of the norm holds only rounding, and its means are given as 0.
constexpr double empty_share = 1e-24;

// Of one component of a mixture, for each of its atoms.
struct ComponentObservables {
  double norm = 0;
  double chemical_potential = 0;
  double kinetic = 0;
  double potential = 0;
  double lz = 0;
  Triple<double> center{};
  Triple<double> width{};
  Triple<double> momentum{};
  Triple<double> momentum_variance{};
};

// Of one member, in kernel units. All but the norm are for each atom.
struct Observables {
  double time = 0;
  double norm = 0;
  double kinetic = 0;  // <(p - A)^2/(2 m)>
  double potential = 0;
  double interaction = 0;  // the contact one
  double lhy = 0;
  double dipolar = 0;
  double rabi = 0;
  double spin = 0;
  double rotation = 0;       // -Omega lz_mechanical
  double lz = 0;             // <x p_y - y p_x>
  double lz_mechanical = 0;  // the same with p - A
  Triple<double> center{};
  Triple<double> width{};     // the standard deviation
  Triple<double> momentum{};  // <p - A>
  Triple<double> momentum_variance{};
  Triple<double> tail{};  // the share of the norm in each axis's spectral tail
  Triple<double> edge{};  // and at its edge
  // What errors and time steps are measured against: kinetic + each |interaction| + the spread of V.
  // A constant added to V does not change it.
  double energy_scale = 0;
  double effective_potential = 0;  // <V - A_Omega^2/2>
  double potential_spread = 0;     // its standard deviation

  double all_interactions() const { return interaction + lhy + dipolar + spin; }
  double energy() const { return kinetic + potential + rotation + rabi + all_interactions(); }
  double chemical_potential() const { return energy() + all_interactions() + lhy / 2; }
  // Sets the interactions to those of the same state at that norm.
  void rescale_interactions(double new_norm);
};

class Observer {
 public:
  explicit Observer(Operators& operators);

  // One entry for each member. It waits for the device once, and `psi` must be the same array at each call.
  std::vector<Observables> measure(WaveView psi, double time);
  // Of each component of each member, at the last measurement. It is empty for a single component.
  const std::vector<ComponentObservables>& components() const { return components_; }

  using PositionSums = Sums<15>;
  using MomentumSums = Sums<5>;

 private:
  void launch(WaveView psi, double time);
  Observables collect(const std::vector<double>& totals, Index member);

  Operators& operators_;
  bool has_potential_;
  // x A_y - y A_x, for the components whose lines need a phase.
  std::optional<SampledField> gauge_moment_;
  Buffer<MomentumSums> line_sums_;
  Buffer<double> totals_;
  Replayed launches_;
  std::vector<ComponentObservables> components_;
};

}  // namespace coldfield::gpe
