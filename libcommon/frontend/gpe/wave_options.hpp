#pragma once

#include <string>

#include "frontend/gpe/shapes.hpp"
#include "gpe/hamiltonian.hpp"

namespace coldfield::frontend {

// init-wfc's options that are formulas: its shapes, and the factors that multiply them.
class WaveOptions {
 public:
  // Each adds its options to the tool's present section.
  void add_shapes(cli::Tool& tool);
  void add_factors(cli::Tool& tool);

  int shapes() const;
  bool multiplies() const { return winding_ != 0 || !momentum_.empty() || !phase_.empty(); }
  const std::string& center() const { return center_; }
  // The product of all that were given, not yet normalised.
  Buffer<Complex> sample(const ShapeContext& context, const gpe::Hamiltonian& hamiltonian,
                         Device device) const;

 private:
  std::string gaussian_;
  bool thomas_fermi_ = false;
  std::string torus_;
  bool uniform_ = false;
  std::string formula_;
  std::string center_;
  int winding_ = 0;
  std::string momentum_;
  std::string phase_;
};

}  // namespace coldfield::frontend
