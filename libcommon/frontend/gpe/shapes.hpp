// The built-in potentials, gauge fields and wave functions, each as a formula. docs/condensates.md lists
// them.
#pragma once

#include <string>
#include <vector>

#include "cli/tool.hpp"
#include "frontend/gpe/term.hpp"

namespace coldfield::frontend {

// What the three generators share.
struct ShapeContext {
  Grid grid;
  std::string grid_path;
  std::vector<std::string> parameters;
  expr::Scope scope;
  std::vector<std::string> center;

  ShapeContext(cli::Tool& tool, const std::string& grid_path, const std::vector<std::string>& parameters,
               const std::string& center);

  void require_dims(const std::string& option, int least) const;
  Term term(const std::string& target, const std::string& option, const std::string& text,
            const std::string& formula) const;
  // A user's formula.
  Term formula_term(const std::string& target, const std::string& option, const std::string& text) const;
  // The same for a factor of something that has the unit already, so that a bare number may have any size.
  Term factor_term(const std::string& target, const std::string& option, const std::string& text) const;
  // An imported array times such a factor.
  Term array_term(const std::string& target, const std::string& source,
                  std::shared_ptr<const expr::Array> array, const std::string& scale) const;
};

Term harmonic_trap(const ShapeContext& context, const std::string& text);
Term torus_trap(const ShapeContext& context, const std::string& text);
Term box_trap(const ShapeContext& context, const std::string& text);
Term optical_lattice(const ShapeContext& context, const std::string& text);
Term gaussian_beam(const ShapeContext& context, const std::string& text);

Terms rotating_frame(const ShapeContext& context, const std::string& text);
Terms uniform_field(const ShapeContext& context, const std::string& text, bool landau);
Terms poloidal_rotation(const ShapeContext& context, const std::string& text);
Terms ring_rotation(const ShapeContext& context, const std::string& text);
Terms flux_tube(const ShapeContext& context, const std::string& text);
Terms sinusoidal_shear(const ShapeContext& context, const std::string& text);

// These give formulas for the wave function, not yet normalised.
std::string gaussian_cloud(const ShapeContext& context, const std::string& text, int winding);
std::string torus_cloud(const ShapeContext& context, const std::string& text);
// A vortex at the centre, with a core that the grid resolves.
std::string central_vortex(const ShapeContext& context, int winding);
std::string plane_wave(const ShapeContext& context, const std::string& momentum);

}  // namespace coldfield::frontend
