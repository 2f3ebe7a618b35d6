#include "frontend/gpe/interaction_options.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"

namespace coldfield::frontend {

InteractionOptions::InteractionOptions(cli::Tool& tool) {
  const auto g = tool.option("--g", &g_, "The coupling g, for norm 1; it may depend on t").placeholder("G");
  tool.option("--atoms", &atoms_, "The atom number").placeholder("N").excludes(g);
  tool.option("--scattering-length", &scattering_length_, "With --atoms, gives g; it may depend on t")
      .placeholder("A")
      .excludes(g);
  tool.option("--transverse", &transverse_, "Trap frequencies of the axes that a 1D or 2D grid lacks")
      .placeholder("W,..")
      .excludes(g);
}

Term InteractionOptions::term(const Grid& grid, const std::vector<std::string>& parameters,
                              const std::optional<Term>& inherited) const {
  Term term{.target = "g"};
  if (inherited && g_.empty() && inherited->defines("atoms", grid)) term = *inherited;
  term.parameters.insert(term.parameters.end(), parameters.begin(), parameters.end());
  const expr::Scope scope = scope_with(grid, term.parameters);
  const auto define = [&](const std::string& option, const std::string& name, const std::string& text,
                          const Dimension& dimension) {
    if (text.empty()) {
      if (!term.defines(name, grid))
        fail("g from the scattering length also needs ", option, " on a ", grid.dims, "D grid");
      return;
    }
    in_context(option, [&] { return expr::checked_formula(text, dimension, scope); });
    const expr::Expression value = expr::parse(text, scope).re;
    const bool signed_value = name == "g" || name == "scattering_length";
    if (!signed_value && value.is_constant() && !(value.value() > 0))
      fail(option, " must be positive, not ", text);
    const auto is_old = [&](const std::string& definition) { return definition.starts_with(name + "="); };
    std::erase_if(term.overrides, is_old);
    term.parameters.push_back(cat(name, "=(", text, ")"));
  };
  if (!g_.empty()) {
    define("--g", "g", g_, coupling_dimension(grid.dims));
    term.formula = cat("g");
    term.label = "g = " + g_;
    return term;
  }
  define("--atoms", "atoms", atoms_, dimension::none);
  define("--scattering-length", "scattering_length", scattering_length_, dimension::length);
  // Each frozen axis is a Gaussian of length l = sqrt(hbar/(m w)), which divides g by sqrt(2 pi) l.
  term.formula = "4*pi*hbar^2/mass*atoms*scattering_length";
  std::vector<std::string> shown{"atoms", "scattering_length"};
  if (grid.dims == 3 && !transverse_.empty()) fail("--transverse is for 1D and 2D grids; remove it");
  for (int axis = grid.dims; axis < 3; ++axis) {
    const std::string& name = shown.emplace_back(cat("transverse_", axis_names[axis]));
    define("--transverse", name,
           transverse_.empty()
               ? ""
               : expr::list_items("--transverse", transverse_, 3 - grid.dims)[axis - grid.dims],
           dimension::frequency);
    term.formula += cat("*sqrt(mass*", name, grid.units.is_si() ? "/hbar)" : "/(2*pi*hbar))");
  }
  for (std::string& name : shown) {
    const auto latest =
        std::find_if(term.parameters.rbegin(), term.parameters.rend(),
                     [&](const std::string& definition) { return definition.starts_with(name + "="); });
    if (latest != term.parameters.rend()) name = *latest;
  }
  term.label = join(shown, ", ");
  return term;
}

}  // namespace coldfield::frontend
