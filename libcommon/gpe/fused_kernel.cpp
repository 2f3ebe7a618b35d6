#include "gpe/fused_kernel.hpp"

#include <bit>

#include "core/text.hpp"
#include "fft/kernel_parts.hpp"

namespace coldfield::gpe {
namespace {

// The different rounds that fit a 1D kernel's parameters. Second-order steps are one round, repeated.
constexpr int rounds_on_chip = 30;
// A static formula that costs more than this for each point is sampled once and read.
constexpr int cheap_formula = 24;

// Source for options[i].
template <class Option>
std::string chosen(const std::vector<Option>& options) {
  std::string text;
  for (std::size_t i = 0; i + 1 < options.size(); ++i) text += cat("i == ", i, " ? ", options[i], " : ");
  return text + (options.empty() ? "0" : cat(options.back()));
}

// Member functions name(i, at) of a Plan, with their constants and arrays.
class Formulas {
 public:
  void add(const std::string& name, const std::vector<Expression>& list) {
    std::vector<std::string> calls;
    for (const Expression& formula : list) calls.push_back(define(expr::Program(formula)));
    choose(name, calls);
  }
  void add(const std::string& name, const SampledField& field, int parts) {
    std::vector<std::string> calls;
    for (int part = 0; part < parts; ++part) {
      calls.push_back(define(field.sampler(part).program()));
      for (const double* array : field.sampler(part).arrays())
        arrays_.push_back(std::bit_cast<std::uint64_t>(array));
    }
    choose(name, calls);
  }

  // C++ has no empty arrays, so each has one entry more.
  std::string source() const {
    return cat("double constants[", constants_.size() + 1, "];\nconst double* arrays[", arrays_.size() + 1,
               "];\n", functions_);
  }
  std::vector<std::uint64_t> bytes() const {
    std::vector<std::uint64_t> all = constants_;
    all.push_back(0);
    all.insert(all.end(), arrays_.begin(), arrays_.end());
    all.push_back(0);
    return all;
  }

 private:
  std::string define(const expr::Program& program) {
    const std::string name = cat("formula", count_++);
    functions_ += program.source(name, constants_.size(), arrays_.size());
    for (const double constant : program.constants)
      constants_.push_back(std::bit_cast<std::uint64_t>(constant));
    return name + "(at)";
  }
  void choose(const std::string& name, const std::vector<std::string>& calls) {
    functions_ += cat("COLDFIELD_HD Real ", name, "(int i, const expr::Leaves<Real>& at) const { return ",
                      chosen(calls), "; }\n");
  }

  int count_ = 0;
  std::string functions_;
  std::vector<std::uint64_t> constants_;
  std::vector<std::uint64_t> arrays_;
};

// Sampling a formula with jumps also puts each edge exactly where the measurements see it.
bool prefers_samples(Operators& operators, int axis) {
  bool costly = false;
  for (int c = 0; c < operators.components(); ++c) {
    const expr::Program& program = operators.potential().sampler(c).program();
    if ((program.instructions.back().dependencies & expr::bit(Op::t)) != 0) return false;
    costly = costly || program.has_jumps || !program.arrays.empty() ||
             program.cost_per_point(axis) > cheap_formula;
  }
  return costly;
}

}  // namespace

fft::LineProblem FusedKernel::problem(const Operators& operators, Precision precision, int axis, bool kicks) {
  const Shape& shape = operators.shape();
  return {shape.points[axis],
          shape.lines(axis),
          shape.stride(axis),
          fft::element_bytes(precision == Precision::float32),
          !operators.hamiltonian().has_shift(axis),
          kicks ? operators.components() : 1};
}

FusedKernel::FusedKernel(Operators& operators, Precision precision, int axis, const fft::LineLayout& layout,
                         bool kicks)
    : layout(layout),
      shared_bytes(layout.shared_elements() * fft::element_bytes(precision == Precision::float32)),
      together(kicks ? operators.components() : 1),
      reads_sampled_potential(kicks && prefers_samples(operators, axis)) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  const Box& box = operators.box();
  // The middle axis of a 3D grid never meets the pointwise factor.
  max_rounds = !kicks || (box.dims == 3 && axis == 1) ? 1 : box.dims == 1 ? rounds_on_chip : 2;
  const bool has_phase = hamiltonian.needs_phase(axis);

  Formulas formulas;
  formulas.add("shift", hamiltonian.of_components(
                            [&](const Hamiltonian& one) { return has_phase ? 0.0 : one.shift(axis); }));
  formulas.add("inverse_mass",
               hamiltonian.of_components([](const Hamiltonian& one) { return 1 / one.mass; }));
  std::vector<int> linked;
  if (max_rounds > 1) {
    linked = hamiltonian.rabi_components();
    formulas.add("potential", operators.potential(), reads_sampled_potential ? 0 : operators.components());
    formulas.add("coefficient", Operators::coefficients(hamiltonian));
    formulas.add("absorption", {hamiltonian.absorption});
    formulas.add("rabi", hamiltonian.rabi_rates());
  }
  plan = formulas.bytes();

  const auto flag = fft::plan_flag;
  source =
      cat(fft::plan_opening("gpe/fused_pass.hpp", precision == Precision::float32, layout),
          "static constexpr Shape shape() { return {{", box.points.x, ", ", box.points.y, ", ", box.points.z,
          "}}; }\n", "static constexpr int axis = ", axis, ", max_rounds = ", max_rounds,
          ", components = ", operators.components(), ", together = ", together,
          ", links = ", linked.size() / 2, ";\n", "COLDFIELD_HD static int linked(int i) { return ",
          chosen(linked), "; }\n", flag("sampled", reads_sampled_potential), flag("has_phase", has_phase),
          flag("has_shift", hamiltonian.has_shift(axis)),
          flag("has_members", hamiltonian.members.size() > 1 || hamiltonian.members[0] != 0),
          flag("depends_on_time", hamiltonian.depends_on_time()), flag("is_plain", hamiltonian.is_plain()),
          flag("has_lhy", !hamiltonian.lhy.equals(0)), flag("has_dipoles", hamiltonian.dipoles.present()),
          flag("has_loss", hamiltonian.has_loss()), flag("absorbs", !hamiltonian.absorption.equals(0)),
          flag("is_spinor", hamiltonian.spin_exchange.has_value()), formulas.source(), "};\n",
          fft::kernel_function(
              layout,
              "const __grid_constant__ gpe::FusedArguments arguments, const __grid_constant__ Plan plan, "
              "const __grid_constant__ gpe::Rounds<Plan::max_rounds> rounds",
              "gpe::FusedPass<Plan>(arguments, plan, rounds.round, shared).run();"));
}

}  // namespace coldfield::gpe
