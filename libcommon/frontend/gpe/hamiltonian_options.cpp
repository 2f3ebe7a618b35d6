#include "frontend/gpe/hamiltonian_options.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "frontend/gpe/term_file.hpp"

namespace coldfield::frontend {

HamiltonianOptions::HamiltonianOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("Hamiltonian");
  tool.option("--potential", &potentials_, "A file from gen-potential, or none; several add")
      .placeholder("FILE");
  tool.option("--gauge", &gauges_, "A file from gen-gauge, or none; several add").placeholder("FILE");
  interaction_.emplace(tool);
  tool.option("--param", &parameters_, "Defines a parameter, or changes one of the terms'")
      .placeholder("NAME=VALUE");
}

Terms HamiltonianOptions::resolve(Terms terms, const Grid& grid, const std::string& owner,
                                  bool new_parameters) const {
  const auto replace = [&](const std::vector<std::string>& paths, bool (Term::*kind)() const, auto read) {
    if (!paths.empty()) std::erase_if(terms, std::mem_fn(kind));
    for (const std::string& path : paths) {
      if (lower_case(path) != "none")
        std::ranges::move(read(tool_, path, grid, owner), std::back_inserter(terms));
    }
  };
  replace(potentials_, &Term::is_potential, read_potential);
  replace(gauges_, &Term::is_gauge, read_gauge);
  // Before a new interaction is made, which takes the parameters as its own definitions.
  if (!new_parameters) {
    in_context("--param", [&] { override_parameters(terms, parameters_, grid, interaction_->given()); });
  }
  if (interaction_->given()) {
    const auto old = std::ranges::find_if(terms, &Term::is_interaction);
    const Term term =
        interaction_->term(grid, parameters_, old == terms.end() ? std::nullopt : std::optional(*old));
    std::erase_if(terms, std::mem_fn(&Term::is_interaction));
    terms.push_back(term);
  }
  const auto show = [&](const std::string& name, bool (Term::*kind)() const, bool given) {
    const std::string text = describe(terms, kind);
    tool_.resolve(name + "_terms", text);
    if (!new_parameters || text != "none")
      tool_.note(cat(name, ": ", text, given || text == "none" ? "" : cat(" (from ", owner, ")")));
  };
  show("potential", &Term::is_potential, !potentials_.empty());
  show("gauge", &Term::is_gauge, !gauges_.empty());
  show("interaction", &Term::is_interaction, interaction_->given());
  return terms;
}

}  // namespace coldfield::frontend
