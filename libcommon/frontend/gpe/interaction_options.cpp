#include "frontend/gpe/interaction_options.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"

namespace coldfield::frontend {
namespace {

void define(Term& term, const Grid& grid, const std::string& option, const std::string& name,
            const std::string& text, const Dimension& dimension, bool positive) {
  const expr::Scope scope = scope_with(grid, term.parameters);
  in_context(option, [&] { return expr::checked_formula(text, dimension, scope); });
  const expr::Expression value = expr::parse(text, scope).re;
  if (positive && value.is_constant() && !(value.value() > 0)) fail(option, " must be positive, not ", text);
  std::erase_if(term.overrides,
                [&](const std::string& definition) { return definition.starts_with(name + "="); });
  term.parameters.push_back(cat(name, "=(", text, ")"));
}

std::string pair_name(const char* letter, int first, int second) {
  return cat(letter, first + 1, second < 9 ? "" : "_", second + 1);
}

// "g=", "scattering_length=", "a_0=", "a_2=", or such as "g12=" and "a1_12=".
bool defines_own_value(const std::string& definition) {
  const std::string name = definition.substr(0, definition.find("=("));
  return name == "g" || definition == "g=0" || name == "scattering_length" || name == "a_0" ||
         name == "a_2" ||
         (name.size() > 2 && (name[0] == 'g' || name[0] == 'a') &&
          name.find_first_not_of("0123456789_", 1) == std::string::npos);
}

// Each frozen axis is a Gaussian of length l = sqrt(hbar/(m w)), which divides g by sqrt(2 pi) l.
std::string coupling_from(const std::string& length, const Grid& grid) {
  std::string formula = "4*pi*hbar^2/mass*atoms*" + length;
  for (int axis = grid.dims; axis < 3; ++axis)
    formula +=
        cat("*sqrt(mass*transverse_", axis_names[axis], grid.units.is_si() ? "/hbar)" : "/(2*pi*hbar))");
  return formula;
}

// The latest definition of each of the gas's and the term's own parameters.
void relabel(Term& term) {
  std::vector<std::string> shown;
  for (const std::string& definition : term.parameters) {
    const std::string name = definition.substr(0, definition.find('=') + 1);
    if (!defines_own_value(definition) && name != "atoms=" && !name.starts_with("transverse_")) continue;
    std::erase_if(shown, [&](const std::string& earlier) { return earlier.starts_with(name); });
    shown.push_back(definition);
  }
  std::ranges::sort(shown);
  term.label = join(shown, ", ");
}

// The upper triangle, by rows, from that or from the whole matrix.
std::vector<std::string> upper_triangle(const std::string& option, const std::vector<std::string>& items,
                                        int count, const expr::Scope& scope) {
  if (std::ssize(items) == count * (count + 1) / 2) return items;
  if (std::ssize(items) != Index{count} * count || count == 1) {
    fail(option, " has ", items.size(), " values, but the state has ", count,
         count == 1 ? " component; give one value, or make a mixture with --populations"
                    : cat(" components; give one value, the ", count * (count + 1) / 2,
                          " of the upper triangle by rows, or all ", count * count));
  }
  std::vector<std::string> upper;
  for (int c = 0; c < count; ++c) {
    for (int d = c; d < count; ++d) {
      const std::string& above = upper.emplace_back(items[c * count + d]);
      const std::string& below = items[d * count + c];
      if (above == below) continue;
      const expr::Expression difference =
          in_context(option, [&] { return expr::parse(cat("(", above, ")-(", below, ")"), scope).re; });
      if (!difference.equals(0)) {
        fail(option, " is not symmetric: row ", c + 1, " has ", above, " in column ", d + 1, ", but row ",
             d + 1, " has ", below, " in column ", c + 1, "; make them equal");
      }
    }
  }
  return upper;
}

}  // namespace

InteractionOptions::InteractionOptions(cli::Tool& tool) {
  const auto g =
      tool.option("--g", &g_, "The coupling g for norm 1, or a mixture's g11,g12,..,g22,..").placeholder("G");
  tool.option("--atoms", &atoms_, "The atom number, or each component's").placeholder("N");
  tool.option("--scattering-length", &scattering_length_,
              "With --atoms, gives g; a11,a12,..; or a spinor's a0,a2")
      .placeholder("A")
      .excludes(g);
  tool.option("--transverse", &transverse_, "Trap frequencies of the axes that a 1D or 2D grid lacks")
      .placeholder("W,..");
}

Term gas_of(const Terms& terms) {
  const auto old = std::ranges::find_if(terms, &Term::is_interaction);
  Term gas{.target = "g"};
  if (old == terms.end()) return gas;
  std::ranges::remove_copy_if(old->parameters, std::back_inserter(gas.parameters), defines_own_value);
  for (const std::string& definition : old->overrides) {
    const std::string name = trim(definition.substr(0, definition.find('=')));
    if (!defines_own_value(name)) gas.overrides.push_back(definition);
  }
  return gas;
}

void InteractionOptions::define_gas(Term& term, const Grid& grid, bool required) const {
  const auto give = [&](const std::string& option, const std::string& name, const std::string& text,
                        const Dimension& dimension) {
    if (!text.empty()) return define(term, grid, option, name, text, dimension, true);
    if (required && !term.defines(name, grid))
      fail("g from the scattering length also needs ", option,
           name == "atoms" ? "" : cat(" on a ", grid.dims, "D grid"));
  };
  const auto numbers = split(atoms_, ',');
  give("--atoms", "atoms", numbers.size() > 1 ? cat("(", join(numbers, ")+("), ")") : atoms_,
       dimension::none);
  if (grid.dims == 3 && !transverse_.empty()) fail("--transverse is for 1D and 2D grids; remove it");
  for (int axis = grid.dims; axis < 3; ++axis) {
    give("--transverse", cat("transverse_", axis_names[axis]),
         transverse_.empty() ? ""
                             : expr::list_items("--transverse", transverse_, 3 - grid.dims)[axis - grid.dims],
         dimension::frequency);
  }
}

void InteractionOptions::resolve(Terms& terms, const Grid& grid,
                                 const std::vector<std::string>& parameters) const {
  const bool others_need_gas = std::ranges::any_of(terms, &Term::refers_to_gas);
  const auto with_gas = [&](Term& term, bool required) {
    term.parameters.insert(term.parameters.end(), parameters.begin(), parameters.end());
    define_gas(term, grid, required);
  };
  if (g_.empty() && scattering_length_.empty()) {
    const auto from_lengths = [](const Term& term) {
      return term.is_interaction() && term.formula.starts_with("4*pi");
    };
    if (!others_need_gas && std::ranges::none_of(terms, from_lengths))
      fail(atoms_.empty() ? "--transverse" : "--atoms",
           " gives g only with --scattering-length; add that, or give --g");
    if (std::ranges::none_of(terms, &Term::is_interaction))
      terms.push_back({.target = "g", .formula = "g", .parameters = {"g=(0)"}});
    for (Term& term : terms) {
      if (!term.is_interaction()) continue;
      with_gas(term, false);
      relabel(term);
    }
    return;
  }

  const bool direct = !g_.empty();
  if (direct && !others_need_gas && !(atoms_ + transverse_).empty()) {
    fail("--g is for norm 1 on this grid, so nothing here uses ", atoms_.empty() ? "--transverse" : "--atoms",
         "; remove it, or give --scattering-length for --g");
  }
  const auto old = std::ranges::find_if(terms, &Term::is_interaction);
  const bool inherits = others_need_gas || (!direct && old != terms.end() && old->defines("atoms", grid));
  Term gas = gas_of(inherits ? terms : Terms{});
  with_gas(gas, !direct);
  std::erase_if(terms, std::mem_fn(&Term::is_interaction));

  const std::string option = direct ? "--g" : "--scattering-length";
  const Dimension dimension = direct ? coupling_dimension(grid.dims) : dimension::length;
  const auto add = [&](const std::string& name, const std::string& text, std::vector<int> components) {
    Term& term = terms.emplace_back(gas);
    define(term, grid, option, name, text, dimension, false);
    term.formula = direct ? name : coupling_from(name, grid);
    term.components = std::move(components);
    relabel(term);
    if (direct && !others_need_gas) term.label = cat(name, " = ", text);
  };
  const int count = count_components(terms);
  std::vector<std::string> items = split(direct ? g_ : scattering_length_, ',');
  if (items.size() == 1 && lower_case(items[0]) == "none") items[0] = cat(0);
  if (items.size() == 1) return add(direct ? "g" : "scattering_length", items[0], {});
  if (!direct && count == 3 && items.size() == 2) {
    define(gas, grid, option, "a_0", items[0], dimension, false);
    add("a_2", items[1], {});
    terms.back().formula = coupling_from("(a_0+2*a_2)/3", grid);
    Term spin = terms.back();
    spin.target = "spin_from_lengths";
    spin.formula = coupling_from("(a_2-a_0)/3", grid);
    return terms.push_back(spin);
  }
  items = upper_triangle(option, items, count, scope_with(grid, gas.parameters));
  auto item = items.begin();
  for (int c = 0; c < count; ++c) {
    for (int d = c; d < count; ++d) add(pair_name(direct ? "g" : "a", c, d), *item++, {c, d});
  }
}

}  // namespace coldfield::frontend
