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

// Of one member, in kernel units. All but the norm are those of the normalised state.
struct Observables {
  double time = 0;
  double norm = 0;
  double kinetic = 0;  // <(p - A)^2>/2
  double potential = 0;
  double interaction = 0;
  double rotation = 0;       // -Omega lz_mechanical
  double lz = 0;             // <x p_y - y p_x>
  double lz_mechanical = 0;  // the same with p - A
  Triple<double> center{};
  Triple<double> width{};     // the standard deviation
  Triple<double> momentum{};  // <p - A>
  Triple<double> momentum_variance{};
  Triple<double> tail{};  // the share of the norm in each axis's spectral tail
  Triple<double> edge{};  // and at its edge
  // What errors and time steps are measured against: kinetic + |interaction| + the spread of V.
  // A constant added to V does not change it.
  double energy_scale = 0;
  double effective_potential = 0;  // <V - A_Omega^2/2>

  double energy() const { return kinetic + potential + interaction + rotation; }
  double chemical_potential() const { return energy() + interaction; }
};

class Observer {
 public:
  explicit Observer(Operators& operators);

  // One entry for each member. It waits for the device once, and `psi` must be the same array at each call.
  std::vector<Observables> measure(WaveView psi, double time);

  using PositionSums = Sums<14>;
  using MomentumSums = Sums<5>;

 private:
  void launch(WaveView psi, double time);

  Operators& operators_;
  // x A_y - y A_x, for the components whose lines need a phase.
  std::optional<SampledField> gauge_moment_;
  Buffer<MomentumSums> line_sums_;
  Buffer<double> totals_;
  Replayed launches_;
};

}  // namespace coldfield::gpe
