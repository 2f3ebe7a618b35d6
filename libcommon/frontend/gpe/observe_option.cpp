#include "frontend/gpe/observe_option.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "gpe/formula_means.hpp"

namespace coldfield::frontend {
namespace {

constexpr std::size_t max_name_length = 64;

struct Observed {
  std::vector<std::string> names;  // of the whole gas, then of each component of a mixture
  std::string units;
  expr::Expression formula;  // it takes kernel units, and gives the file's
};

class ObservedMeans : public Recorder {
 public:
  ObservedMeans(std::vector<Observed> observed, const Grid& grid, Index members, int components,
                std::optional<double> frozen_time, Device device)
      : observed_(std::move(observed)),
        grid_(grid),
        members_(members),
        frozen_time_(frozen_time),
        device_(device),
        means_(grid, members, components, device),
        values_(observed_.size()) {}

  void add(const gpe::Snapshot& snapshot, double time) override {
    const Grid grid = snapshot.scaling.grown(grid_);
    if (samplers_.empty() || snapshot.scaling.volume() != 1) {
      samplers_.clear();
      for (const Observed& one : observed_) samplers_.emplace_back(one.formula, grid, device_);
    }
    for (std::size_t i = 0; i < observed_.size(); ++i) {
      std::ranges::copy(means_.measure(samplers_[i], snapshot.psi, frozen_time_.value_or(time)),
                        std::back_inserter(values_[i]));
      if (snapshot.elapsed == 0)
        expr::require_finite(means_.samples(), grid, grid.units, "--observe " + observed_[i].names[0]);
    }
  }
  void exchange(Archive& archive) override {
    for (std::vector<double>& values : values_) archive.series(values);
  }
  std::vector<Series> series(Index member) const override {
    std::vector<Series> all;
    const Index each = means_.means_of_member();
    for (std::size_t i = 0; i < observed_.size(); ++i) {
      for (Index part = 0; part < each; ++part) {
        all.push_back({observed_[i].names[part], observed_[i].units});
        for (Index at = member * each + part; at < std::ssize(values_[i]); at += members_ * each)
          all.back().values.push_back(values_[i][at]);
      }
    }
    return all;
  }

 private:
  std::vector<Observed> observed_;
  Grid grid_;
  Index members_;
  std::optional<double> frozen_time_;
  Device device_;
  gpe::FormulaMeans means_;
  std::vector<expr::Sampler> samplers_;
  std::vector<std::vector<double>> values_;  // for each formula, (record, member, mean)
};

Observed parse_observed(const std::string& definition, const Grid& grid, int components) {
  const auto sign = definition.find('=');
  const std::string name = trim(definition.substr(0, sign));
  if (sign == std::string::npos || name.empty() || name.size() > max_name_length ||
      !std::ranges::all_of(name, is_name_character))
    fail("write NAME=FORMULA, as in quadrupole='x^2-y^2'; a name has up to ", max_name_length,
         " letters, digits and _");
  const expr::Value value = expr::parse_typed(definition.substr(sign + 1), {grid.dims, grid.units});
  Observed observed{{name},
                    value.dimension ? grid.units.label(*value.dimension) : "",
                    expr::in_kernel_units(value.real(name), {}, grid.units)};
  for (int c = 1; c <= components && components > 1; ++c) observed.names.push_back(cat(name, "_", c));
  return observed;
}

}  // namespace

ObserveOption::ObserveOption(cli::Tool& tool, const cli::Option& time) {
  tool.option("--observe", &definitions_, "Also record the mean of this formula, as /observables/NAME")
      .placeholder("NAME=FORMULA")
      .needs(time);
}

void ObserveOption::add_recorder(Keepsakes& keep, const StateHeader& start, Index members,
                                 bool imaginary) const {
  if (definitions_.empty()) return;
  if (definitions_.size() > max_formulas) fail("--observe may be given at most ", max_formulas, " times");
  const int components = count_components(start.terms);
  std::set<std::string> taken{"tau"};
  for (const Series& series : blank_series(start.grid, start.terms, 1)) taken.insert(series.name);
  std::vector<Observed> observed;
  for (const std::string& definition : definitions_) {
    observed.push_back(
        in_context("--observe", [&] { return parse_observed(definition, start.grid, components); }));
    for (const std::string& name : observed.back().names) {
      if (!taken.insert(name).second) fail("--observe: the name '", name, "' is taken; choose another");
    }
  }
  const auto frozen_time = imaginary ? std::optional(start.time) : std::nullopt;
  keep.recorders.emplace_back([=, grid = start.grid](Device device) {
    return std::make_unique<ObservedMeans>(observed, grid, members, components, frozen_time, device);
  });
}

}  // namespace coldfield::frontend
