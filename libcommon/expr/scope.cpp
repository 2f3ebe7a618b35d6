#include "expr/scope.hpp"

#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/grid.hpp"
#include "expr/functions.hpp"
#include "expr/parser.hpp"

namespace coldfield::expr {
namespace {

struct Suffix {
  double size;
  Dimension dimension;
};

const std::map<std::string, Suffix>& suffixes() {
  using namespace dimension;  // NOLINT(google-build-using-namespace)
  constexpr Dimension duration = dimension::time;
  constexpr Dimension power = energy * frequency;
  static const std::map<std::string, Suffix> table{
      {"m", {1, length}},          {"cm", {1e-2, length}},
      {"mm", {1e-3, length}},      {"um", {1e-6, length}},
      {"µm", {1e-6, length}},      {"μm", {1e-6, length}},
      {"nm", {1e-9, length}},      {"a0", {si::bohr_radius, length}},
      {"s", {1, duration}},        {"ms", {1e-3, duration}},
      {"us", {1e-6, duration}},    {"µs", {1e-6, duration}},
      {"μs", {1e-6, duration}},    {"ns", {1e-9, duration}},
      {"Hz", {1, frequency}},      {"kHz", {1e3, frequency}},
      {"MHz", {1e6, frequency}},   {"K", {1, temperature}},
      {"mK", {1e-3, temperature}}, {"uK", {1e-6, temperature}},
      {"nK", {1e-9, temperature}}, {"pK", {1e-12, temperature}},
      {"J", {1, energy}},          {"kg", {1, mass}},
      {"u", {si::dalton, mass}},   {"W", {1, power}},
      {"mW", {1e-3, power}},       {"uW", {1e-6, power}}};
  return table;
}

template <class Map>
std::string keys(const Map& map) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& entry : map) names.push_back(entry.first);
  return join(names, " ");
}

}  // namespace

Scope::Scope(int dims, const Units& units) : dims_(dims), units_(units) {
  const auto quantity = [&](const Expression& value, const Dimension& in_si) {
    return Value{value, 0.0, units.is_si() ? in_si : dimension::none};
  };
  Triple<Expression> position;
  for (int axis = 0; axis < dims; ++axis) {
    position[axis] = Expression(coordinate(axis));
    names_[axis_names[axis]] = quantity(position[axis], dimension::length);
  }
  if (dims > 0) {
    const Expression in_plane = position.x * position.x + position.y * position.y;
    names_["r"] = quantity(Expression::make(Op::sqrt, {in_plane}), dimension::length);
    names_["radius"] =
        quantity(Expression::make(Op::sqrt, {in_plane + position.z * position.z}), dimension::length);
    names_["t"] = quantity(Expression(Op::t), dimension::time);
  }
  if (dims > 1) names_["theta"] = {Expression::make(Op::atan2, {position.y, position.x})};
  names_["pi"] = {pi, 0.0, dimension::none, 1};
  names_["e"] = {std::numbers::e};
  names_["i"] = {0.0, 1.0};
  names_["m"] = names_["mass"] = quantity(units.is_si() ? units.mass : 1, dimension::mass);
  names_["hbar"] = quantity(units.is_si() ? si::hbar : 1, dimension::action);
  if (units.is_si()) {
    names_["h"] = quantity(si::h, dimension::action);
    names_["h"].pi_power = names_["hbar"].pi_power = NAN;
    names_["kB"] = quantity(si::boltzmann, dimension::energy * dimension::temperature.power(-1));
    names_["a0"] = quantity(si::bohr_radius, dimension::length);
  }
}

const Value& Scope::find(const std::string& name) const {
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  if (name == "y" || name == "z" || name == "theta") fail("a ", dims_, "D grid has no ", name, "; remove it");
  if (is_function(name)) fail(name, " is a function; write ", name, "(...)");
  if (units_.is_si() && suffixes().contains(name)) fail("a unit follows a number; write 1", name);
  fail("unknown name '", name, "'; define it with --param ", name, "=VALUE, or use one of ", keys(names_));
}

Value Scope::unit(const std::string& suffix) const {
  const auto found = suffixes().find(suffix);
  if (found != suffixes().end() && units_.is_si()) return {found->second.size, 0.0, found->second.dimension};
  if (names_.contains(suffix) || is_function(suffix)) fail("write * between the number and ", suffix);
  if (!units_.is_si()) {
    fail("'", suffix, "' follows a number, but this grid is dimensionless; remove it, write * before it, or ",
         "make an SI grid with gen-grid --species");
  }
  fail("unknown unit '", suffix, "'; use one of ", keys(suffixes()));
}

bool Scope::is_reserved(const std::string& name) {
  // The built-in shapes are formulas in these names.
  static const std::set<std::string> reserved{"x", "y", "z", "t", "r", "theta", "pi", "hbar", "mass", "kB"};
  return reserved.contains(name);
}

void Scope::define(const std::string& name, const Value& value) {
  if (is_reserved(name)) fail("the name '", name, "' is taken; choose another");
  if (!pinned_.contains(name)) {
    names_[name] = value;
  } else if (value.dimension && !common_dimension(value, names_[name])) {
    fail("the new value of '", name, "' needs the same kind of unit as this one");
  }
}

void Scope::define_all(const std::vector<std::string>& definitions) {
  for (const std::string& definition : definitions) parse_definitions(definition, *this);
}

void Scope::scale_mass(double ratio) { names_["m"] = names_["mass"] = names_["mass"] * Value{ratio}; }

void Scope::pin(const std::string& name, const Value& value) {
  pinned_.erase(name);
  define(name, value);
  pinned_.insert(name);
}

}  // namespace coldfield::expr
