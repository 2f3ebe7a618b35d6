#include "frontend/gpe/physics_options.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <set>

#include "core/error.hpp"
#include "core/species.hpp"
#include "expr/quantity.hpp"

namespace coldfield::frontend {
namespace {

enum class Form : std::uint8_t {
  one,     // a formula
  each,    // one for all components, or a list with one for each
  pair,    // "I,J=formula", where the pair is 1,2 if it is left out
  vector,  // three formulas
  axes,    // names of axes
  widths   // a length for each axis
};

struct Entry {
  const char* section;
  const char* option;
  const char* placeholder;
  Form form;
  const char* target;
  const char* replaces;  // what the targets that it replaces start with, beside its own
  const char* help;
  Dimension in_hertz;  // a frequency or an energy, if it may be given in Hz
};

constexpr const char* mixtures = "Mixtures and spinors";
constexpr const char* dipoles = "Dipoles and droplets";
constexpr const char* open = "Open systems";

// clang-format off
constexpr std::array<Entry, 19> entries{{
  {mixtures, "--rabi", "[I,J=]RATE", Form::pair, "rabi", "rabi", "hbar RATE/2 |I><J| + h.c.; it may be complex", dimension::frequency},
  {mixtures, "--detuning", "[I,J=]RATE", Form::pair, "detuning", "detuning", "hbar RATE/2 (|I><I| - |J><J|)", dimension::frequency},
  {mixtures, "--spin-exchange", "C1", Form::one, "spin", "spin", "c1 F.f, for the components m = 1, 0, -1"},
  {mixtures, "--zeeman-linear", "P", Form::one, "zeeman_linear", "zeeman_linear", "The energy -P m", dimension::energy},
  {mixtures, "--zeeman-quadratic", "Q", Form::one, "zeeman_quadratic", "zeeman_quadratic", "The energy Q m^2", dimension::energy},
  {dipoles, "--gdd", "GDD", Form::one, "gdd", "dipolar_length", "The dipolar coupling, for norm 1"},
  {dipoles, "--dipolar-length", "A|auto", Form::one, "dipolar_length", "gdd", "With --atoms, gives gdd; auto is the species' own"},
  {dipoles, "--dipole-axis", "X,Y,Z", Form::vector, "dipole_", "dipole_", "Along which the dipoles point (default: z)"},
  {dipoles, "--dipolar-periodic", "x,y,z", Form::axes, "periodic_", "periodic_", "Axes along which the gas really repeats"},
  {dipoles, "--moments", "M,..", Form::each, "moment", "moment", "Each component's dipole, over the one of gdd"},
  {dipoles, "--lhy", "GAMMA|auto", Form::one, "lhy", "lhy", "The Lee-Huang-Yang term GAMMA |psi|^3; auto needs --atoms"},
  {open, "--three-body", "L3|auto", Form::each, "three_body", "loss", "With --atoms, the loss dn/dt = -L3 n^3"},
  {open, "--loss", "K", Form::each, "loss", "three_body", "The same for norm 1"},
  {open, "--absorb", "WX,WY,WZ", Form::widths, "absorption", "absorption", "Absorbing layers of this width at the edges"},
  {open, "--absorption", "W", Form::one, "absorption", "absorption", "Any absorbing potential -i W", dimension::energy},
  {open, "--damping", "GAMMA", Form::one, "damping", "damping", "Adds -GAMMA (H - mu) psi to dpsi/dt"},
  {open, "--chemical-potential", "MU", Form::one, "chemical_potential", "chemical_potential", "That mu (default: what keeps the norm)", dimension::energy},
  {open, "--temperature", "T", Form::one, "temperature", "temperature", "Adds the noise of the stochastic equation", dimension::energy},
  {open, "--cutoff", "ENERGY", Form::one, "cutoff", "cutoff", "Keep only the plane waves up to this energy", dimension::energy}}};
// clang-format on

// Makes the terms of one value of an option.
class TermMaker {
 public:
  TermMaker(const Entry& entry, Terms& terms, const Grid& grid, const std::vector<std::string>& parameters)
      : entry_(entry), terms_(terms), grid_(grid), parameters_(parameters), name_(entry.option + 2) {
    std::ranges::replace(name_, '-', '_');
  }

  void add(const std::string& text) {
    switch (entry_.form) {
      case Form::one: return add_one(text);
      case Form::each: return add_each(text);
      case Form::pair: return add_pair(text);
      case Form::axes: return add_axes(text);
      case Form::widths: return add_layers(text);
      case Form::vector: break;
    }
    const auto parts = split(text, ',');
    if (parts.size() != 3) fail("give three values, as in 0,0,1, on any grid");
    for (int axis = 0; axis < 3; ++axis) {
      const std::string target = cat(entry_.target, axis_names[axis]);
      push(target, target, parts[axis]);
    }
  }

 private:
  // The value becomes a parameter, so that --param and --scan reach it.
  void push(const std::string& target, const std::string& name, const std::string& text,
            std::vector<int> components = {}) {
    expr::refuse_unit_slips(text, entry_.in_hertz, scope_with(grid_, parameters_));
    Term term{.target = target, .label = cat(name, " = ", text), .formula = name, .parameters = parameters_};
    term.parameters.push_back(cat(name, "=(", text, ")"));
    term.components = std::move(components);
    terms_.push_back(std::move(term));
  }

  Species species() const {
    if (grid_.units.species.empty()) fail("auto needs a grid from gen-grid --species; give a value");
    return Species::named(grid_.units.species);
  }

  void add_one(const std::string& text) {
    if (lower_case(text) != "auto") return push(entry_.target, name_, text);
    if (name_ == "lhy") return push("lhy_share", "lhy_share", "1");
    if (name_ != "dipolar_length") fail("it has no auto; give a value");
    if (species().magnetic_moment == 0)
      fail("no magnetic moment of ", species().name, " is on file; give the length");
    push(entry_.target, name_, rounded(species().dipolar_length() / si::bohr_radius, 6) + "a0");
  }

  void add_each(std::string text) {
    const int count = count_components(terms_);
    if (name_ == "three_body" && lower_case(text) == "auto") {
      if (std::ranges::any_of(terms_,
                              [](const Term& term) { return term.target == "mass" && term.formula != "1"; }))
        fail("auto is for the grid's species; give each component's L3, in m^6/s");
      if (species().three_body_loss == 0) fail("no L3 of ", species().name, " is on file; give it, in m^6/s");
      text = exact(species().three_body_loss);
    }
    const auto items = split(text, ',');
    if (items.size() == 1 && name_ != "moments") return push(entry_.target, name_, text);
    if (std::ssize(items) != count || count == 1)
      fail("it has ", items.size(), " values, but the state has ", count,
           count == 1 ? " component" : " components");
    for (int c = 0; c < count; ++c) push(entry_.target, cat(entry_.target, "_", c + 1), items[c], {c});
  }

  void add_pair(const std::string& text) {
    const auto sign = text.find('=');
    const auto numbers = split(text.substr(0, sign), ',');
    const auto is_number = [](const std::string& word) {
      return !word.empty() && word.size() < 4 && word.find_first_not_of("0123456789") == std::string::npos;
    };
    if (sign == std::string::npos || numbers.size() != 2 || !std::ranges::all_of(numbers, is_number)) {
      if (count_components(terms_) > 2) fail("name the two components, as in 1,2=", text);
      return set_pair(name_, text, {0, 1});
    }
    set_pair(cat(name_, "_", join(numbers, "_")), text.substr(sign + 1),
             {std::stoi(numbers[0]) - 1, std::stoi(numbers[1]) - 1});
  }

  // It replaces what that pair had, and leaves the others.
  void set_pair(const std::string& name, const std::string& text, const std::vector<int>& pair) {
    if (!pairs_.insert(std::minmax(pair[0], pair[1])).second)
      fail("components ", pair[0] + 1, " and ", pair[1] + 1,
           " are given twice; the reverse entry follows from the first");
    std::erase_if(terms_, [&](const Term& term) {
      return term.target == entry_.target && std::ranges::is_permutation(term.components, pair);
    });
    if (lower_case(trim(text)) != "none") push(entry_.target, name, text, pair);
  }

  void add_axes(const std::string& text) {
    for (const std::string& axis : split(lower_case(text), ',')) {
      if (axis.size() != 1 || axis[0] < 'x' || axis[0] - 'x' >= grid_.dims)
        fail("a ", grid_.dims, "D grid has no axis '", axis, "'");
      terms_.push_back(
          {.target = entry_.target + axis, .label = "dipoles repeat along " + axis, .formula = "1"});
    }
  }

  // W rises as the square of the depth, to 5 k_max/width. An atom at half the grid's largest momentum then
  // keeps 1e-3 of its amplitude across the two layers.
  void add_layers(const std::string& text) {
    const Units& units = grid_.units;
    const auto widths = expr::parse_quantities("each width", text, dimension::length,
                                               scope_with(grid_, parameters_), grid_.dims);
    const auto length = [&](double value) {
      return exact(value * units.scale(dimension::length)) + (units.is_si() ? "m" : "");
    };
    std::vector<std::string> layers;
    for (int axis = 0; axis < grid_.dims; ++axis) {
      const double width = widths[axis];
      if (width == 0) continue;
      if (width < 4 * grid_.spacing(axis) || width > grid_.length[axis] / 2)
        fail("the width along ", axis_names[axis], " must be 0, or between 4 cells and half the box");
      layers.push_back(cat(exact(5 * grid_.max_wave_number(axis) / width * units.scale(dimension::energy)),
                           units.is_si() ? "J" : "", "*max((abs(", axis_names[axis], ")-",
                           length(grid_.length[axis] / 2 - width), ")/", length(width), ",0)^2"));
    }
    if (!layers.empty())
      terms_.push_back(
          {.target = entry_.target, .label = "absorbing layers of " + text, .formula = join(layers, "+")});
  }

  const Entry& entry_;
  Terms& terms_;
  const Grid& grid_;
  const std::vector<std::string>& parameters_;
  std::string name_;
  std::set<std::pair<int, int>> pairs_;
};

}  // namespace

PhysicsOptions::PhysicsOptions(cli::Tool& tool) {
  const char* section = mixtures;  // the caller has opened it
  for (const Entry& entry : entries) {
    if (std::exchange(section, entry.section) != entry.section) tool.section(section);
    tool.option(entry.option, &values_[entry.option], entry.help).placeholder(entry.placeholder);
  }
}

bool PhysicsOptions::given() const {
  return std::ranges::any_of(values_, [](const auto& option) { return !option.second.empty(); });
}

void PhysicsOptions::resolve(Terms& terms, const Grid& grid,
                             const std::vector<std::string>& parameters) const {
  for (const auto& [one, other] : {std::pair{"--gdd", "--dipolar-length"}, {"--loss", "--three-body"}}) {
    if (!values_.at(one).empty() && !values_.at(other).empty())
      fail(one, " and ", other, " give the same term; remove one");
  }
  for (const Entry& entry : entries) {
    const std::vector<std::string>& values = values_.at(entry.option);
    if (values.empty() || (entry.form == Form::pair && lower_case(values[0]) != "none")) continue;
    std::erase_if(terms, [&](const Term& term) {
      return term.target == entry.target || term.target.starts_with(entry.replaces);
    });
  }
  for (const Entry& entry : entries) {
    const std::vector<std::string>& values = values_.at(entry.option);
    if (values.size() > 1 && entry.form != Form::pair) fail(entry.option, " is given twice; keep one");
    TermMaker maker(entry, terms, grid, parameters);
    for (const std::string& text : values) {
      if (lower_case(text) != "none") in_context(entry.option, [&] { maker.add(text); });
    }
  }
}

void set_components(Terms& terms, const Grid& grid, int count, const std::string& masses) {
  if (count > gpe::Hamiltonian::max_components)
    fail("a mixture has at most ", gpe::Hamiltonian::max_components, " components, not ", count);
  if (masses.empty() && count == count_components(terms)) return;
  const auto items = masses.empty() ? std::vector<std::string>(count) : split(masses, ',');
  if (std::ssize(items) != count || count == 1) {
    fail("--masses has ", items.size(), " values, but the state has ", count,
         count == 1 ? " component; --populations makes a mixture" : " components");
  }
  std::erase_if(terms, [](const Term& term) { return term.target == "mass"; });
  for (int c = 0; c < count; ++c) {
    const std::string& item = items[c];
    double ratio = 1;
    if (grid.units.is_si() && !item.empty() && std::isalpha(static_cast<unsigned char>(item[0])) != 0 &&
        std::isdigit(static_cast<unsigned char>(item.back())) != 0) {
      ratio = in_context("--masses", [&] { return Species::named(item).mass; }) / grid.units.mass;
    } else if (!masses.empty()) {
      ratio = expr::parse_quantity("--masses", item, dimension::mass, {0, grid.units});
    }
    if (!(ratio >= 1e-4 && ratio <= 1e4))
      fail("--masses: ", item, " is not within a factor of 1e4 of the grid's mass",
           grid.units.is_si() ? "; give a species, or a unit as in 41u" : "");
    terms.push_back({.target = "mass",
                     .label = masses.empty() ? cat(count, " components") : "masses " + masses,
                     .formula = exact(ratio),
                     .components = {c}});
  }
}

}  // namespace coldfield::frontend
