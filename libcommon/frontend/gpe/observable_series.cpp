#include "frontend/gpe/observable_series.hpp"

#include <algorithm>
#include <functional>

#include "core/text.hpp"

namespace coldfield::frontend {

using gpe::Observables;

std::vector<Series> observable_series(const Grid& grid, const Terms& terms,
                                      const std::vector<Observables>& records,
                                      std::span<const gpe::ComponentObservables> component_records) {
  std::vector<Series> all;
  const auto add = [&](const std::string& name, const Dimension& dimension,
                       const std::function<double(const Observables&)>& read) {
    all.push_back({name, name.starts_with("lz") ? "hbar" : grid.units.label(dimension)});
    const double scale = grid.units.scale(dimension);
    for (const Observables& record : records) all.back().values.push_back(read(record) * scale);
  };
  add("t", dimension::time, &Observables::time);
  add("norm", dimension::none, &Observables::norm);
  add("energy", dimension::energy, &Observables::energy);
  add("mu", dimension::energy, &Observables::chemical_potential);
  add("kinetic", dimension::energy, &Observables::kinetic);
  add("potential", dimension::energy, &Observables::potential);
  add("interaction", dimension::energy, &Observables::interaction);
  add("rotation", dimension::energy, &Observables::rotation);
  const auto has = [&](const char* start) {
    return std::ranges::any_of(terms, [&](const Term& term) { return term.target.starts_with(start); });
  };
  if (has("gdd") || has("dipolar")) add("dipolar", dimension::energy, &Observables::dipolar);
  if (has("lhy")) add("lhy", dimension::energy, &Observables::lhy);
  if (has("rabi")) add("rabi", dimension::energy, &Observables::rabi);
  if (has("spin")) add("spin", dimension::energy, &Observables::spin);
  add("lz", dimension::none, &Observables::lz);
  add("lz_mechanical", dimension::none, &Observables::lz_mechanical);
  for (int axis = 0; axis < grid.dims; ++axis) {
    const auto add_axis = [&](const char* name, const Dimension& dimension,
                              Triple<double> Observables::* field) {
      add(cat(name, "_", axis_names[axis]), dimension,
          [&](const Observables& record) { return (record.*field)[axis]; });
    };
    add_axis("center", dimension::length, &Observables::center);
    add_axis("width", dimension::length, &Observables::width);
    add_axis("momentum", dimension::momentum, &Observables::momentum);
    add_axis("tail", dimension::none, &Observables::tail);
    add_axis("edge", dimension::none, &Observables::edge);
  }

  const std::size_t count = component_records.size() / records.size();
  const auto own = [&](const Observables& record, std::size_t c) -> const gpe::ComponentObservables& {
    return component_records[(&record - records.data()) * count + c];
  };
  for (std::size_t c = 0; c < count; ++c) {
    const auto add_own = [&](const std::string& name, const Dimension& dimension, const auto& read) {
      add(cat(name, "_", c + 1), dimension,
          [&](const Observables& record) { return std::invoke(read, own(record, c)); });
    };
    using Own = gpe::ComponentObservables;
    add_own("norm", dimension::none, &Own::norm);
    add_own("mu", dimension::energy, &Own::chemical_potential);
    add_own("lz", dimension::none, &Own::lz);
    for (int axis = 0; axis < grid.dims; ++axis) {
      add_own(cat("center_", axis_names[axis]), dimension::length,
              [&](const Own& one) { return one.center[axis]; });
      add_own(cat("width_", axis_names[axis]), dimension::length,
              [&](const Own& one) { return one.width[axis]; });
      add_own(cat("momentum_", axis_names[axis]), dimension::momentum,
              [&](const Own& one) { return one.momentum[axis]; });
    }
  }
  if (has("spin") && count == 3) {
    add("magnetisation", dimension::none,
        [&](const Observables& record) { return (own(record, 0).norm - own(record, 2).norm) / record.norm; });
  }
  return all;
}

std::vector<Series> blank_series(const Grid& grid, const Terms& terms, Index records) {
  const int components = count_components(terms);
  const std::vector<gpe::ComponentObservables> own(components > 1 ? components * records : 0);
  return observable_series(grid, terms, std::vector<Observables>(records), own);
}

}  // namespace coldfield::frontend
