#include "frontend/gpe/hamiltonian_options.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/term_file.hpp"

namespace coldfield::frontend {
namespace {

// What decides how much vacuum noise a truncated-Wigner state holds.
std::vector<double> vacuum_settings(const Terms& terms, const Grid& grid) {
  const gpe::Hamiltonian hamiltonian = build_hamiltonian(terms, grid);
  std::vector settings{hamiltonian.atoms.at(0), hamiltonian.reservoir.cutoff};
  for (int c = 0; c < hamiltonian.components(); ++c) settings.push_back(hamiltonian.mass_of(c));
  return settings;
}

bool mentions(const std::string& text, const std::string& name) {
  const auto in_a_name = [&](std::size_t place) {
    return place < text.size() && is_name_character(text[place]);
  };
  for (auto place = text.find(name); place != std::string::npos; place = text.find(name, place + 1)) {
    if (!in_a_name(place - 1) && !in_a_name(place + name.size())) return true;
  }
  return false;
}

// New terms take every --param as a definition of their own, so one that does nothing would pass unseen.
void require_used(const std::vector<std::string>& parameters, const Terms& before, const Terms& after,
                  const Grid& grid) {
  expr::Scope scope(grid.dims, grid.units);
  for (const std::string& definition : parameters) {
    for (const std::string& name : expr::parse_definitions(definition, scope)) {
      bool used = std::ranges::any_of(before, [&](const Term& term) { return term.defines(name, grid); }) ||
                  mentions(definition.substr(definition.find('=')), name);
      for (const Term& term : after) {
        const bool overridden = std::ranges::count(term.overrides, definition) > 0;
        used = used || mentions(term.label, name);
        for (const std::string& other : term.parameters) {
          if (other == definition || overridden) continue;
          if (other.starts_with(name + "=(") && !mentions(other.substr(name.size()), name))
            fail("'", name, "' is also given by its own option; keep one of them");
          used = used || mentions(other, name);
        }
      }
      if (!used) fail("no term has a parameter '", name, "'; define it with --param where the term is made");
    }
  }
}

}  // namespace

HamiltonianOptions::HamiltonianOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("Hamiltonian");
  tool.option("--potential", &potentials_, "A file from gen-potential, or none; several add")
      .placeholder("FILE");
  tool.option("--gauge", &gauges_, "A file from gen-gauge, or none; several add").placeholder("FILE");
  interaction_.emplace(tool);
  tool.option("--param", &parameters_, "Defines a parameter, or changes one of the terms'")
      .placeholder("NAME=VALUE");
  tool.section("Mixtures and spinors");
  tool.option("--populations", &populations_, "Each component's share of the atoms; it splits a single one")
      .placeholder("N1,N2,..");
  tool.option("--masses", &masses_, "Each component's mass or species").placeholder("M1,M2,..");
  tool.option("--potential-of", &own_potentials_, "A potential for component I alone, or none")
      .placeholder("I=FILE");
  tool.option("--gauge-of", &own_gauges_, "A gauge field for component I alone, or none")
      .placeholder("I=FILE");
  physics_.emplace(tool);
}

// NOLINTBEGIN(bugprone-unchecked-optional-access): the constructor has made them
std::vector<double> HamiltonianOptions::populations() const {
  const bool from_atoms = split(interaction_->atoms(), ',').size() > 1;
  if (from_atoms && !populations_.empty())
    fail("--atoms lists the populations already; remove --populations");
  if (!from_atoms && populations_.empty()) return {};
  const std::string option = from_atoms ? "--atoms" : "--populations";
  std::vector<double> shares = expr::parse_numbers(option, from_atoms ? interaction_->atoms() : populations_);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (shares.size() < 2 || std::ranges::min(shares) < 0 || !(total > 0))
    fail(option, " needs two or more values, none negative and not all zero");
  for (double& share : shares) share /= total;
  return shares;
}

void HamiltonianOptions::read_files(Terms& terms, const Grid& grid, const std::string& owner) const {
  const auto replace = [&](const std::vector<std::string>& paths, const std::vector<std::string>& own,
                           const std::string& option, bool (Term::*kind)() const, auto read) {
    std::vector<std::pair<std::vector<int>, std::string>> sources;
    for (const std::string& path : paths) sources.push_back({{}, path});
    for (const std::string& text : own) {
      const auto sign = text.find('=');
      if (sign == std::string::npos) fail(option, ": write COMPONENT=FILE, as in 2=", text);
      const Index number = in_context(option, [&] { return parse_integer(text.substr(0, sign)); });
      if (number < 1 || number > count_components(terms) || count_components(terms) == 1)
        fail(option, ": there is no component ", number, " of a mixture; the state has ",
             count_components(terms));
      sources.push_back({{static_cast<int>(number - 1)}, text.substr(sign + 1)});
    }
    for (const auto& source : sources) {
      const bool clears_all = source.first.empty() && lower_case(source.second) == "none";
      std::erase_if(terms, [&](const Term& term) {
        return (term.*kind)() && (clears_all || term.components == source.first);
      });
    }
    for (const auto& [components, path] : sources) {
      if (lower_case(path) == "none") continue;
      for (Term& term : read(tool_, path, grid, owner)) {
        if (!term.components.empty())
          fail("'", path, "' has terms for single components; give each its file with ", option);
        term.components = components;
        terms.push_back(std::move(term));
      }
    }
  };
  replace(potentials_, own_potentials_, "--potential-of", &Term::is_potential, read_potential);
  replace(gauges_, own_gauges_, "--gauge-of", &Term::is_gauge, read_gauge);
}

Terms HamiltonianOptions::resolve(Terms terms, const Grid& grid, const std::string& owner,
                                  bool new_parameters, bool adds_vacuum) const {
  const Terms with_vacuum = has_target(terms, "vacuum") ? terms : Terms{};
  if (adds_vacuum && !with_vacuum.empty())
    fail("'", owner, "' has its vacuum noise already; remove --wigner");
  if (adds_vacuum) terms.push_back({.target = "vacuum", .label = "--wigner", .formula = "1"});
  const int inherited = count_components(terms);
  const auto wanted = static_cast<int>(populations().size());
  if (wanted > 0 && inherited > 1 && wanted != inherited)
    fail("there are ", wanted, " populations, but the state has ", inherited, " components");
  set_components(terms, grid, std::max(wanted, inherited), masses_);
  read_files(terms, grid, owner);
  // Before new terms are made, which take the parameters as their own definitions.
  if (!new_parameters) {
    in_context("--param", [&] {
      override_parameters(terms, parameters_, grid, interaction_->given() || physics_->given());
    });
  }
  const Terms before = terms;
  physics_->resolve(terms, grid, parameters_);
  if (interaction_->given()) interaction_->resolve(terms, grid, parameters_);
  if (!new_parameters) in_context("--param", [&] { require_used(parameters_, before, terms, grid); });
  if (!with_vacuum.empty() &&
      (wanted > 0 || vacuum_settings(terms, grid) != vacuum_settings(with_vacuum, grid))) {
    fail("the vacuum noise in '", owner,
         "' is that of its populations, atoms, masses and cutoff; set those in the run that has --wigner");
  }
  const auto show = [&](const std::string& name, bool (Term::*kind)() const, bool given) {
    const std::string text = describe(terms, kind);
    tool_.resolve(name + "_terms", text);
    if (!(new_parameters || name == "other") || text != "none")
      tool_.note(cat(name, ": ", text, given || text == "none" ? "" : cat(" (from ", owner, ")")));
  };
  show("potential", &Term::is_potential, !potentials_.empty() || !own_potentials_.empty());
  show("gauge", &Term::is_gauge, !gauges_.empty() || !own_gauges_.empty());
  show("interaction", &Term::is_interaction, interaction_->given());
  show("other", &Term::is_other, physics_->given() || wanted > 0 || adds_vacuum || !masses_.empty());
  return terms;
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace coldfield::frontend
