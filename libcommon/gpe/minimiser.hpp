#pragma once

#include <functional>
#include <vector>

#include "device/graph.hpp"
#include "fft/grid_transform.hpp"
#include "gpe/line_search.hpp"
#include "gpe/operators.hpp"

namespace coldfield::gpe {

// Where one member's search stands.
struct Descent {
  double energy;
  double residual;  // |(H - mu) psi| over `scale`
  double scale;     // kinetic + potential above its minimum + 2 |interaction|
  Index iterations;
  // The rest is the minimiser's own. The next state is keep psi + step p.
  double mu;
  double keep;
  double step;
  double last_product;
  double tolerance;
};

// Preconditioned conjugate gradients on the unit sphere, for each member of a static Hamiltonian at once.
// All scalars stay on the device, so that many iterations run between two waits.
class Minimiser {
 public:
  using Report = std::function<void(const Descent& slowest)>;
  static constexpr double bytes_per_point = 5 * sizeof(Complex);

  Minimiser(Operators& operators, Buffer<Complex> start);

  // From now on only the amplitude changes. A node of the present state stays where it is.
  void pin_phase();
  // Until every residual is within the tolerance, or as near as rounding allows.
  std::vector<Descent> run(double tolerance, Index max_iterations, const Report& report = {});
  Buffer<Complex> take_state() { return std::move(psi_); }

  struct View;

 private:
  View view();
  void apply_kinetic(const Complex* from, Complex* to);
  void search_line(bool moves);
  // Takes the pending step, and recomputes what the iterations only update.
  void refresh();
  // Takes the pending step, and measures the residual after it.
  std::vector<Descent> settle(double tolerance);
  void iterate();

  Operators& operators_;
  fft::GridTransform<double> transform_;
  double least_potential_;
  Buffer<Complex> psi_;
  Buffer<Complex> kinetic_psi_;
  Buffer<Complex> gradient_;  // preconditioned
  Buffer<Complex> direction_;
  Buffer<Complex> kinetic_direction_;
  Buffer<Complex> pinned_phase_;
  Buffer<Descent> descents_;
  Buffer<Sums<2>> residual_sums_;
  Buffer<Sums<3>> gradient_sums_;
  Buffer<EnergyAlongLine::Integrals> line_sums_;
  Replayed iterations_;
};

inline bool has_converged(const Descent& descent) { return descent.residual <= descent.tolerance; }

}  // namespace coldfield::gpe
