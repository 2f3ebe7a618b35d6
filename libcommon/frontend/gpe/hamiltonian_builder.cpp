// Turns a list of terms into the Hamiltonian, in kernel units. docs/file-format.md lists the targets.
#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/term.hpp"
#include "gpe/lee_huang_yang.hpp"

namespace coldfield::frontend {
namespace {

using expr::Expression;

class Builder {
 public:
  Builder(const Terms& terms, const Grid& grid, const ScannedParameter* scan) : grid_(grid), scan_(scan) {
    if (scan != nullptr) result_.members = scan->values;
    const int count = count_components(terms);
    result_.mixture.resize(count > 1 ? count : 0, {.couplings = std::vector<Expression>(count)});
    // The masses and the gas come first, as other terms use them.
    for (const Term& term : terms) {
      if (term.target == "mass") in_context(term.label, [&] { set_mass(term); });
    }
    if (const auto first = std::ranges::find_if(terms, &Term::is_interaction); first != terms.end())
      in_context(first->label, [&] { read_gas(*first); });
    for (const Term& term : terms) in_context(term.label, [&] { add(term); });
    if (!lhy_share_.equals(0)) in_context("--lhy auto", [&] { add_predicted_lhy(); });
    if (result_.dipoles.present()) in_context("dipoles", [&] { finish_dipoles(terms); });
  }

  gpe::Hamiltonian take() { return std::move(result_); }

 private:
  expr::Scope scope_of(const Term& term, double mass = 1) const {
    expr::Scope scope(grid_.dims, grid_.units);
    scope.scale_mass(mass);
    expr::Scope given = scope;
    for (const std::string& definition : term.overrides) {
      for (const std::string& name : expr::parse_definitions(definition, given))
        scope.pin(name, given.find(name));
    }
    if (scan_ != nullptr && term.defines(scan_->name, grid_))
      scope.pin(scan_->name, {Expression(expr::Op::member), 0.0, scan_->dimension});
    scope.define_all(term.parameters);
    return scope;
  }

  // Of a formula in the files' units.
  Expression field(const Term& term, const Dimension& dimension, double mass = 1) const {
    const Expression formula = expr::parse(term.formula, scope_of(term, mass)).real(term.target);
    if (formula.varies_in_space() && term.array) fail("it may depend on t, but not on position");
    const Expression scaled = expr::in_kernel_units(formula, dimension, grid_.units);
    return term.array ? scaled * Expression(term.array) : scaled;
  }
  // Of a formula as users write it, with frequencies in Hz and energies also in Hz or K.
  Expression quantity(Term term, const Dimension& dimension) const {
    term.formula = expr::in_file_units(term.formula, dimension, scope_of(term));
    return field(term, dimension);
  }
  Expression uniform(const Expression& value) const {
    if (value.varies_in_space()) fail("it may depend on t, but not on position");
    if (grid_.units.is_si() && value.is_constant() && std::abs(value.value()) > 1e20 &&
        std::isfinite(value.value()))
      fail(
          "a bare number is in SI base units, which makes this enormous; add its unit, or give the gas by "
          "--atoms and its lengths");
    return value;
  }
  static double constant(const Expression& value) {
    if (!value.is_constant() || !std::isfinite(value.value()))
      fail("it must be a number, the same in every run of a scan");
    return value.value();
  }
  static Expression not_negative(const Expression& value) {
    if (value.is_constant() && value.value() < 0) fail("it must not be negative");
    return value;
  }

  void check_components(const Term& term, std::size_t most) const {
    if (!term.components.empty() && term.components.size() != most) fail("its list of components is damaged");
    for (const int c : term.components) {
      if (c < 0 || c >= std::ssize(result_.mixture)) {
        fail("it is for component ", c + 1, " of a mixture, but the state has ",
             result_.mixture.empty()
                 ? "a single component; --populations makes a mixture, as in --populations 1,0"
                 : cat("only ", result_.components()));
      }
    }
  }
  gpe::Component& only_component(const Term& term) {
    check_components(term, 1);
    if (term.components.empty()) fail("it names no component");
    return result_.mixture[term.components[0]];
  }
  std::pair<int, int> pair_of(const Term& term) const {
    check_components(term, 2);
    if (term.components.empty() || term.components[0] == term.components[1]) fail("it needs two components");
    return {term.components[0], term.components[1]};
  }
  // Calls add(holder, mass) for each component that the term is for. A holder is a Component or the
  // Hamiltonian.
  template <class Add>
  void for_its_components(const Term& term, const Add& add) {
    check_components(term, 1);
    if (result_.mixture.empty()) return add(result_, 1.0);
    for (int c = 0; c < result_.components(); ++c) {
      if (term.components.empty() || term.components[0] == c) add(result_.mixture[c], result_.mass_of(c));
    }
  }

  void set_mass(const Term& term) {
    only_component(term).mass = constant(field(term, dimension::none));
    if (!(only_component(term).mass > 0)) fail("a mass must be positive");
  }

  void read_gas(const Term& term) {
    const expr::Scope scope = scope_of(term);
    if (term.defines("atoms", grid_)) atoms_ = expr::in_kernel_units(scope.find("atoms").re, {}, grid_.units);
    result_.atoms = atoms_.value_or(1.0);
    for (int axis = grid_.dims; axis < 3; ++axis) {
      const std::string name = cat("transverse_", axis_names[axis]);
      if (!term.defines(name, grid_)) continue;
      const Expression rate = scope.find(name).re * (grid_.units.is_si() ? 2 * pi : 1);
      frozen_[axis] = Expression::make(
          expr::Op::power, {expr::in_kernel_units(rate, dimension::frequency, grid_.units), -0.5});
    }
  }
  Expression atoms() const {
    if (!atoms_) fail("it needs the atom number; give --atoms");
    return *atoms_;
  }
  Expression frozen_length(int axis) const {
    if (frozen_[axis].equals(0)) fail("on a ", grid_.dims, "D grid it needs --transverse");
    return frozen_[axis] / std::sqrt(result_.mass_of(0));
  }
  // The mean of the frozen axes' density to this power.
  Expression reduction(double power) const {
    Expression factor = 1.0;
    for (int axis = grid_.dims; axis < 3; ++axis)
      factor = factor * Expression::make(expr::Op::power, {std::sqrt(pi) * frozen_length(axis), -power}) /
               std::sqrt(1 + power);
    return factor;
  }

  // A pair's formula sees twice its reduced mass.
  void add_coupling(const Term& term) {
    check_components(term, 2);
    const Dimension dimension = coupling_dimension(grid_.dims);
    if (result_.mixture.empty()) result_.coupling = result_.coupling + uniform(field(term, dimension));
    for (int c = 0; c < std::ssize(result_.mixture); ++c) {
      for (int d = c; d < result_.components(); ++d) {
        if (!term.components.empty() &&
            std::minmax(term.components[0], term.components[1]) != std::minmax(c, d))
          continue;
        const double mass = 2 / (1 / result_.mass_of(c) + 1 / result_.mass_of(d));
        Expression& entry = result_.mixture[c].couplings[d];
        result_.mixture[d].couplings[c] = entry = entry + uniform(field(term, dimension, mass));
      }
    }
  }

  void add_rabi(const Term& term) {
    const auto [first, second] = pair_of(term);
    const expr::Value rate = expr::parse(term.formula, scope_of(term));
    const bool si = grid_.units.is_si();
    if (si && rate.dimension != dimension::frequency && !(rate.re.equals(0) && rate.im.equals(0)))
      fail("on an SI grid it must have the unit of a frequency, such as 50Hz");
    const auto angular = [&](const Expression& part) {
      return expr::in_kernel_units(part * (si ? 2 * pi : 1), dimension::frequency, grid_.units);
    };
    result_.rabi.push_back({first, second, angular(rate.re), angular(rate.im)});
  }

  void shift_levels(const std::vector<std::pair<int, double>>& weights, const Expression& energy) {
    for (const auto& [c, weight] : weights)
      result_.mixture[c].potential = result_.mixture[c].potential + weight * energy;
  }

  void require_spinor() const {
    if (result_.components() != 3)
      fail("a spin-1 gas has 3 components, but the state has ", result_.components(), "; see --populations");
    if (result_.mass_of(0) != result_.mass_of(1) || result_.mass_of(0) != result_.mass_of(2))
      fail("the components of a spin-1 gas have one mass; remove --masses");
  }

  bool add_on_axis(const Term& term) {
    for (int axis = 0; axis < 3; ++axis) {
      if (term.target == cat("dipole_", axis_names[axis])) {
        result_.dipoles.axis[axis] = uniform(field(term, dimension::none));
      } else if (term.target == cat("periodic_", axis_names[axis]) && axis < grid_.dims) {
        result_.dipoles.periodic[axis] = true;
      } else if (term.target == cat("A", axis_names[axis]) && axis < grid_.dims) {
        for_its_components(term, [&](auto& holder, double mass) {
          Expression& sum = (term.array ? holder.gauge_array : holder.gauge_formula)[axis];
          sum = sum + field(term, dimension::momentum, mass);
        });
      } else {
        continue;
      }
      return true;
    }
    return false;
  }

  void add(const Term& term) {
    const std::string& target = term.target;
    const Dimension coupling = coupling_dimension(grid_.dims);
    const auto sum = [](Expression& total, const Expression& more) { total = total + more; };
    const auto add_loss = [&](const Expression& rate) {
      for_its_components(term, [&](auto& holder, double) { sum(holder.loss, uniform(not_negative(rate))); });
    };
    gpe::Reservoir& reservoir = result_.reservoir;
    if (term.is_kick() || target == "mass" || add_on_axis(term)) return;
    if (target == "vacuum") {
      result_.atoms = atoms();
    } else if (term.is_potential()) {
      for_its_components(term, [&](auto& holder, double mass) {
        sum(holder.potential, field(term, dimension::energy, mass));
      });
    } else if (target == "Omega" && grid_.dims > 1) {
      if (!term.components.empty()) fail("all components share one rotating frame; give it with --gauge");
      sum(result_.rotation, uniform(field(term, dimension::frequency)));
    } else if (target == "g") {
      add_coupling(term);
    } else if (target == "spin" || target == "spin_from_lengths") {
      require_spinor();
      result_.spin_exchange =
          result_.spin_exchange.value_or(0.0) + uniform(field(term, coupling, result_.mass_of(0)));
    } else if (target == "zeeman_linear") {
      require_spinor();
      shift_levels({{0, -1}, {2, 1}}, quantity(term, dimension::energy));
    } else if (target == "zeeman_quadratic") {
      require_spinor();
      shift_levels({{0, 1}, {2, 1}}, quantity(term, dimension::energy));
    } else if (target == "rabi") {
      add_rabi(term);
    } else if (target == "detuning") {
      shift_levels({{pair_of(term).first, 0.5}, {pair_of(term).second, -0.5}},
                   quantity(term, dimension::frequency));
    } else if (target == "gdd") {
      sum(result_.dipoles.strength, uniform(field(term, coupling)));
    } else if (target == "dipolar_length") {
      sum(result_.dipoles.strength,
          4 * pi * uniform(quantity(term, dimension::length)) * atoms() * reduction(1));
    } else if (target == "moment") {
      only_component(term).moment = constant(field(term, dimension::none));
    } else if (target == "lhy") {
      sum(result_.lhy, uniform(field(term, dimension::energy * dimension::length.power(1.5 * grid_.dims))));
    } else if (target == "lhy_share") {
      sum(lhy_share_, uniform(field(term, dimension::none)));
    } else if (target == "loss") {
      add_loss(field(term, dimension::frequency * dimension::length.power(2 * grid_.dims)));
    } else if (target == "three_body") {
      if (masses_differ() && grid_.dims < 3) fail("for different masses on this grid, give --loss instead");
      add_loss(field(term, dimension::frequency * dimension::length.power(6)) * atoms() * atoms() *
               reduction(2));
    } else if (target == "absorption") {
      sum(result_.absorption, not_negative(quantity(term, dimension::energy)));
    } else if (target == "damping") {
      reservoir.damping = uniform(not_negative(field(term, dimension::none)));
    } else if (target == "chemical_potential") {
      reservoir.chemical_potential = uniform(quantity(term, dimension::energy));
    } else if (target == "temperature") {
      reservoir.temperature = uniform(not_negative(quantity(term, dimension::energy))) / result_.atoms;
    } else if (target == "cutoff") {
      reservoir.cutoff = constant(not_negative(quantity(term, dimension::energy)));
    } else {
      fail("a ", grid_.dims, "D Hamiltonian has no term ", target,
           "; remove it, or use a grid with more axes");
    }
  }

  bool masses_differ() const {
    return std::ranges::any_of(result_.mixture,
                               [&](const gpe::Component& own) { return own.mass != result_.mass_of(0); });
  }

  void add_predicted_lhy() {
    if (!result_.mixture.empty() && (masses_differ() || result_.dipoles.present()))
      fail("for a mixture it needs equal masses and no dipoles; give the coefficient as --lhy GAMMA");
    // The formula drops the soft spin mode, which it may only where g_cd^2 is near g_cc g_dd.
    for (int c = 0; c < result_.components(); ++c) {
      for (int d = 0; d < c; ++d) {
        const Expression cross = result_.coupling_between(c, d);
        const Expression ratio =
            cross * cross / (result_.coupling_between(c, c) * result_.coupling_between(d, d));
        if (std::ranges::any_of(result_.members,
                                [&](double member) { return !(std::abs(ratio.at(0, member) - 1) < 0.5); }))
          fail(
              "for a mixture it holds only where g12^2 is within 50% of g11 g22; give the coefficient as "
              "--lhy GAMMA");
      }
    }
    const Expression g = result_.coupling_between(0, 0) / reduction(1);
    const Expression gdd = result_.dipoles.strength / reduction(1);
    if ((g.is_constant() && !(g.value() > 0)) || (gdd.is_constant() && gdd.value() < 0))
      fail(
          "it needs a positive scattering length, and gdd not negative; give the coefficient as --lhy GAMMA");
    result_.lhy =
        result_.lhy + lhy_share_ * reduction(1.5) * gpe::lee_huang_yang(g, gdd, atoms(), result_.mass_of(0));
  }

  void finish_dipoles(const Terms& terms) {
    gpe::Dipoles& dipoles = result_.dipoles;
    if (dipoles.axis.x.equals(0) && dipoles.axis.y.equals(0) && dipoles.axis.z.equals(0))
      fail("--dipole-axis must not be zero");
    if ((masses_differ() || result_.mass_of(0) != 1) && !has_target(terms, "moment"))
      fail("the components are not all of the grid's species, so give their --moments");
    if (masses_differ() && grid_.dims < 3) fail("components of different masses need a 3D grid");
    for (int axis = grid_.dims; axis < 3; ++axis) {
      const Expression length = frozen_length(axis);
      dipoles.frozen_length[axis] = in_context("--transverse", [&] { return constant(length); });
    }
  }

  const Grid& grid_;
  const ScannedParameter* scan_;
  gpe::Hamiltonian result_;
  std::optional<Expression> atoms_;
  Triple<Expression> frozen_;
  Expression lhy_share_;
};

}  // namespace

gpe::Hamiltonian build_hamiltonian(const Terms& terms, const Grid& grid, const ScannedParameter* scan) {
  return Builder(terms, grid, scan).take();
}

}  // namespace coldfield::frontend
