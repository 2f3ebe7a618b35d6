#include "frontend/gpe/wave_options.hpp"

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "gpe/initial_state.hpp"

namespace coldfield::frontend {

void WaveOptions::add_shapes(cli::Tool& tool) {
  tool.option("--gaussian", &gaussian_, "exp(-sum x^2/(2 s^2))").placeholder("SX,SY,SZ");
  tool.option("--thomas-fermi", &thomas_fermi_, "sqrt((mu - V)/g), with a rounded edge");
  tool.option("--torus", &torus_, "exp(-(r - R)^2/(2 SR^2) - z^2/(2 SZ^2))").placeholder("R,SR,SZ");
  tool.option("--uniform", &uniform_, "The same everywhere");
  tool.option("--expr", &formula_, "A formula, in which i is the imaginary unit").placeholder("FORMULA");
}

void WaveOptions::add_factors(cli::Tool& tool) {
  tool.option("--center", &center_, "Of the Gaussian, the torus and the winding").placeholder("X,Y,Z");
  tool.option("--winding", &winding_, "A vortex of this charge about z").within(-100, 100);
  tool.option("--momentum", &momentum_, "Times exp(i p.r/hbar)").placeholder("PX,PY,PZ");
  tool.option("--phase", &phase_, "Times exp(i FORMULA)").placeholder("FORMULA");
}

int WaveOptions::shapes() const {
  return int{!gaussian_.empty()} + thomas_fermi_ + !torus_.empty() + uniform_ + !formula_.empty();
}

Buffer<Complex> WaveOptions::sample(const ShapeContext& context, const gpe::Hamiltonian& hamiltonian,
                                    Device device) const {
  const Grid& grid = context.grid;
  expr::Value value{1.0};
  const auto multiply = [&](const std::string& option, const std::string& text) {
    value = value * in_context(option, [&] { return expr::parse_typed(text, context.scope); });
  };
  if (!gaussian_.empty()) multiply("--gaussian", gaussian_cloud(context, gaussian_, winding_));
  if (!torus_.empty()) multiply("--torus", torus_cloud(context, torus_));
  if (!formula_.empty()) multiply("--expr", formula_);
  if (winding_ != 0 && gaussian_.empty()) multiply("--winding", central_vortex(context, winding_));
  if (!momentum_.empty()) multiply("--momentum", plane_wave(context, momentum_));
  if (!phase_.empty()) {
    multiply(
        "--phase",
        cat("exp(complex(0,",
            in_context("--phase", [&] { return expr::checked_formula(phase_, {}, context.scope); }), "))"));
  }
  const expr::Expression amplitude =
      thomas_fermi_ ? gpe::thomas_fermi_amplitude(hamiltonian.component(0), grid) : 1.0;
  return gpe::sample_state(amplitude * expr::in_kernel_units(value.re, {}, grid.units),
                           amplitude * expr::in_kernel_units(value.im, {}, grid.units), grid, device);
}

}  // namespace coldfield::frontend
