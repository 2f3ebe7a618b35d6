#include "gpe/fused_kernel.hpp"

#include <bit>

#include "core/text.hpp"

namespace coldfield::gpe {
namespace {

// The different rounds that fit a 1D kernel's parameters. Second-order steps are one round, repeated.
constexpr int rounds_on_chip = 42;
// A static formula that costs more than this for each point is sampled once and read.
constexpr int cheap_formula = 24;

int element_bytes(Precision precision) { return precision == Precision::float32 ? 8 : 16; }

}  // namespace

fft::LineProblem FusedKernel::problem(const Operators& operators, Precision precision, int axis) {
  const Shape& shape = operators.shape();
  return {shape.points[axis], shape.lines(axis), shape.stride(axis), element_bytes(precision),
          operators.hamiltonian().shift(axis).equals(0)};
}

FusedKernel::FusedKernel(Operators& operators, Precision precision, int axis, const fft::LineLayout& layout)
    : layout(layout), shared_bytes(layout.shared_elements() * element_bytes(precision)) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  // The middle axis of a 3D grid never meets the pointwise factor.
  max_rounds = box.dims == 1 ? rounds_on_chip : box.dims == 3 && axis == 1 ? 1 : 2;
  const expr::Sampler& sampler = operators.potential().sampler();
  // Sampling a formula with jumps also puts each edge exactly where the measurements see it.
  reads_sampled_potential = !hamiltonian.effective_potential().depends_on(Op::t) &&
                            (sampler.program().has_jumps || !sampler.program().arrays.empty() ||
                             sampler.program().cost_per_point(axis) > cheap_formula);
  const bool has_formula = !reads_sampled_potential && max_rounds > 1;
  const bool has_phase = hamiltonian.needs_phase(axis);

  std::string formulas;
  const auto add = [&](const std::string& name, const expr::Program& program) {
    formulas += program.source(name, plan.size(), 0);
    for (const double constant : program.constants) plan.push_back(std::bit_cast<std::uint64_t>(constant));
  };
  add("potential", has_formula ? sampler.program() : expr::Program(0.0));
  add("coupling", expr::Program(hamiltonian.coupling));
  add("shift", expr::Program(has_phase ? 0.0 : hamiltonian.shift(axis)));
  plan.push_back(0);  // C++ has no empty arrays
  const std::size_t constants = plan.size();
  if (has_formula) {
    for (const double* array : sampler.arrays()) plan.push_back(std::bit_cast<std::uint64_t>(array));
  }
  plan.push_back(0);

  const auto flag = [](const char* name, bool value) {
    return cat("static constexpr bool ", name, value ? " = true;\n" : " = false;\n");
  };
  source = cat(
      "#include \"gpe/fused_pass.hpp\"\nusing namespace coldfield;\nstruct Plan {\n",
      "using Real = ", precision == Precision::float32 ? "float" : "double", ";\n", "double constants[",
      constants, "];\nconst double* arrays[", plan.size() - constants, "];\n",
      "static constexpr fft::LineLayout layout() { return ", fft::source(layout), "; }\n",
      "static constexpr Shape shape() { return {{", box.points.x, ", ", box.points.y, ", ", box.points.z,
      "}}; }\n", "static constexpr int axis = ", axis, ", max_rounds = ", max_rounds, ";\n",
      flag("sampled", reads_sampled_potential), flag("has_phase", has_phase),
      flag("has_shift", !hamiltonian.shift(axis).equals(0)),
      flag("has_members", hamiltonian.members.size() > 1 || hamiltonian.members[0] != 0),
      flag("depends_on_time", hamiltonian.depends_on_time()), formulas, "};\n",
      "extern \"C\" __global__ void __launch_bounds__(", layout.block_threads(), ", ", layout.resident_blocks,
      ")\n",
      "kernel(const __grid_constant__ gpe::FusedArguments arguments, const __grid_constant__ Plan plan,\n",
      "       const __grid_constant__ gpe::Rounds<Plan::max_rounds> rounds) {\n",
      "  extern __shared__ ComplexOf<Plan::Real> shared[];\n",
      "  gpe::FusedPass<Plan>(arguments, plan, rounds.round, shared).run();\n}\n");
}

}  // namespace coldfield::gpe
