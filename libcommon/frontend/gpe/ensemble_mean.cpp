#include "frontend/gpe/ensemble_mean.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "frontend/gpe/state_file.hpp"
#include "frontend/vortex/state_series.hpp"
#include "gpe/projected_stepper.hpp"
#include "io/grid_file.hpp"
#include "statistics/jackknife.hpp"

namespace coldfield::frontend {
namespace {

constexpr Index most_runs = 100000;
// Small frames are averaged in blocks of this many values, as each block opens every run again.
constexpr Index block_values = Index{1} << 18;

// Welford's running mean and scatter of each entry of an array.
class Scatter {
 public:
  explicit Scatter(Index size) : mean_(size), squares_(size) {}

  template <class Value>
  void add(const Value& value) {
    const double share = 1 / static_cast<double>(++count_);
#pragma omp parallel for simd if (parallel : mean_.size() > 8192)
    for (Index i = 0; i < std::ssize(mean_); ++i) {
      const double change = value(i) - mean_[i];
      mean_[i] += change * share;
      squares_[i] += change * change * (1 - share);
    }
  }
  std::vector<double>& mean() { return mean_; }
  std::vector<double> errors() const {
    std::vector<double> found = squares_;
    for (double& error : found) error = std::sqrt(error / static_cast<double>(count_ * (count_ - 1)));
    return found;
  }

 private:
  Index count_ = 0;
  std::vector<double> mean_;
  std::vector<double> squares_;
};

std::string terms_text(const Terms& terms) {
  std::string text;
  for (const Term& term : terms) {
    text += cat(term.target, join(term.components, ","), term.formula, join(term.parameters, ";"),
                join(term.overrides, ";"));
  }
  return text;
}

class Averager {
 public:
  Averager(cli::Tool& tool, const std::vector<std::string>& paths, io::Group output)
      : paths_(paths),
        output_(std::move(output)),
        first_(tool.open_input(paths[0])),
        header_(read_state_header(first_)) {
    require_whole_phase(first_, "a mean of psi");
    const gpe::Hamiltonian hamiltonian = build_hamiltonian(header_.terms, grid()).frozen_at(0);
    wigner_ = has_target(header_.terms, "vacuum");
    atoms_ = hamiltonian.atoms.value();
    for (int c = 0; c < hamiltonian.components(); ++c)
      vacuum_.push_back(wigner_ ? static_cast<double>(gpe::kept_modes(hamiltonian, grid(), c)) / (2 * atoms_)
                                : 0);
    times_ = first_.dataset("observables/t").read<double>().to_vector();
    for (const std::string& path : paths) read_series(path == paths[0] ? first_ : tool.open_input(path));
  }

  std::string write() {
    io::write_grid(output_, grid());
    write_component_axis(output_, components());
    output_.set_integer("runs", std::ssize(paths_));
    const io::Dataset times = output_.write("observables/t", times_, grid().units.label(dimension::time));
    times.make_scale();
    std::vector<std::string> suffixes{""};
    for (int c = 0; c < components() && components() > 1; ++c) suffixes.push_back(cat("_", c + 1));
    for (std::size_t i = 0; i < suffixes.size(); ++i)
      write_moments(suffixes[i], i == 0 ? std::reduce(vacuum_.begin(), vacuum_.end()) : vacuum_[i - 1]);
    for (const auto& [name, values] : series_) {
      // The others are not linear in the density, so the vacuum cannot be taken off them.
      if (name == "t" || wigner_ || output_.has("observables/" + name)) continue;
      write_series(name, first_.dataset("observables/" + name).text("units"), {&values},
                   [](const double* means) { return means[0]; });
    }
    write_last_state();
    write_frames();
    const auto last = [&](const std::string& group) {
      return output_.dataset(group + "/norm").read<double>().to_vector().back();
    };
    return cat(paths_.size(), wigner_ ? " Wigner runs" : " runs", ": norm = ", last("observables"), " +- ",
               rounded(last("errors"), 2), " at t = ", grid().units.show(header_.time, dimension::time));
  }

 private:
  using Table = std::vector<double>;  // (run, time)

  const Grid& grid() const { return header_.grid; }
  int components() const { return static_cast<int>(vacuum_.size()); }
  double length(int axis) const { return grid().length[axis] * grid().units.scale(dimension::length); }

  void read_series(const io::Group& run) {
    const StateHeader header = read_state_header(run);
    io::require_grid(run, grid(), paths_[0]);
    if (terms_text(header.terms) != terms_text(header_.terms))
      fail("'", run.file(), "' has other terms than '", paths_[0],
           "'; average runs that differ only in their seed");
    if (run.dataset("observables/t").read<double>().to_vector() != times_)
      fail("'", run.file(), "' is recorded at other times than '", paths_[0],
           "'; give all runs one --dt and --records");
    if (has_target(header.terms, "temperature") && !seeds_.insert(run.number("param_seed")).second)
      fail("'", run.file(),
           "' has the seed of an earlier run, so their noise is the same; give each its own --seed");
    std::string digests;
    for (const std::string& name : first_.group("observables").children()) {
      const Buffer<double> values = run.dataset("observables/" + name).read<double>();
      if (values.size() != std::ssize(times_))
        fail(run.file(), ":/observables/", name, " has the wrong length");
      std::ranges::copy(values.span(), std::back_inserter(series_[name]));
      digests += hash_bytes(values.data(), values.bytes());
    }
    if (!seen_.insert(hash_bytes(digests.data(), digests.size())).second)
      fail("'", run.file(),
           "' repeats an earlier run, which would shrink the errors; give each its own --seed");
  }

  // A function of the means of some tables, with its jackknife error.
  void write_series(const std::string& name, const std::string& units,
                    const std::vector<const Table*>& tables,
                    const std::function<double(const double*)>& function) const {
    std::vector<double> values;
    std::vector<double> errors;
    for (std::size_t time = 0; time < times_.size(); ++time) {
      statistics::BlockMeans runs({std::ssize(paths_), 1}, std::ssize(tables));
      for (Index run = 0; run < std::ssize(paths_); ++run) {
        for (std::size_t i = 0; i < tables.size(); ++i)
          runs.of(run)[i] = (*tables[i])[run * times_.size() + time];
      }
      const statistics::Estimate estimate = runs.estimate(function);
      values.push_back(estimate.value);
      errors.push_back(estimate.error);
    }
    output_.write("observables/" + name, values, units).attach_scale(0, output_.dataset("observables/t"));
    output_.write("errors/" + name, errors, units);
    if (!output_.has("errors/t"))
      output_.write("errors/t", times_, output_.dataset("observables/t").text("units"));
    output_.dataset("errors/" + name).attach_scale(0, output_.dataset("errors/t"));
  }

  // The norm, its variance, and the centre and width of the mean density.
  void write_moments(const std::string& suffix, double vacuum) const {
    const auto runs = static_cast<double>(paths_.size());
    Table norm = series_.at("norm" + suffix);
    Table change = norm;  // from the first run's, which keeps the variance's digits
    Table change_squared = norm;
    for (std::size_t i = 0; i < norm.size(); ++i) {
      change[i] -= norm[i % times_.size()];
      change_squared[i] = square(change[i]);
    }
    write_series("norm" + suffix, "1", {&norm}, [&](const double* means) { return means[0] - vacuum; });
    write_series("norm_variance" + suffix, "1", {&change, &change_squared}, [&](const double* means) {
      return (means[1] - square(means[0])) * runs / (runs - 1) - vacuum / (2 * atoms_);
    });
    for (int axis = 0; axis < grid().dims; ++axis) {
      const std::string ending = cat("_", axis_names[axis], suffix);
      Table first = series_.at("center" + ending);
      Table second = series_.at("width" + ending);
      // The vacuum is spread evenly over the grid's points.
      const double spacing = length(axis) / static_cast<double>(grid().points[axis]);
      for (std::size_t i = 0; i < norm.size(); ++i) {
        second[i] = norm[i] * (square(second[i]) + square(first[i])) -
                    vacuum * (square(length(axis)) + 2 * square(spacing)) / 12;
        first[i] = norm[i] * first[i] + vacuum * spacing / 2;
      }
      const std::string units = grid().units.label(dimension::length);
      const auto per_atom = [&](const double* means, int i) {
        return means[0] > vacuum ? means[i] / (means[0] - vacuum) : 0;
      };
      write_series("center" + ending, units, {&norm, &first},
                   [&](const double* means) { return per_atom(means, 1); });
      write_series("width" + ending, units, {&norm, &first, &second}, [&](const double* means) {
        return std::sqrt(std::max(per_atom(means, 2) - square(per_atom(means, 1)), 0.0));
      });
    }
  }

  // Of some rows of a dataset of densities or of psi, each a frame; or with rows = 0 of all of it.
  Scatter densities(const std::string& name, Index row, Index rows, double volume,
                    std::vector<Complex>* mean_psi) const {
    const io::Dataset model = first_.dataset(name);
    const io::Extents extents = model.extents();
    const Index frame_size = model.size() / (rows == 0 ? 1 : extents[0]);
    const Index size = frame_size * std::max<Index>(rows, 1);
    require_memory(Device::cpu, 56.0 * static_cast<double>(size), "the mean");
    Scatter scatter(size);
    Buffer<Complex> values(Device::cpu, size);
    const bool is_psi = model.is_complex();
    if (mean_psi != nullptr) mean_psi->assign(size, {0, 0});
    for (const std::string& path : paths_) {
      const io::Group run = io::open_file(path);
      if (!run.has(name) || run.dataset(name).extents() != extents)
        fail("'", path, "' has no /", name, " like that of '", paths_[0], "'; give all runs the same frames");
      const io::Dataset dataset = run.dataset(name);
      dataset.read_rows(row, rows == 0 ? extents[0] : rows, values.data());
      scatter.add([&](Index i) { return is_psi ? abs2(values[i]) : values[i].re; });
      for (Index i = 0; i < size && mean_psi != nullptr; ++i)
        (*mean_psi)[i] += values[i] * (1 / static_cast<double>(paths_.size()));
    }
    for (Index i = 0; i < size; ++i)
      scatter.mean()[i] -= vacuum_[i % frame_size / (frame_size / components())] / volume;
    return scatter;
  }

  void write_last_state() const {
    double volume = 1;
    for (int axis = 0; axis < grid().dims; ++axis) volume *= length(axis);
    std::vector<Complex> psi;
    Scatter density = densities("psi", 0, 0, volume, &psi);
    const Dimension amplitude = psi_dimension(grid().dims);
    create_components<Complex>(output_, "mean_psi", grid(), components(), amplitude).write(psi.data());
    create_components<double>(output_, "density", grid(), components(), amplitude.power(2))
        .write(density.mean().data());
    create_components<double>(output_, "density_error", grid(), components(), amplitude.power(2))
        .write(density.errors().data());
  }

  void write_frames() const {
    for (const std::string source : {"frames/psi", "frames/density", "frames/column_density"}) {
      if (!first_.has(source)) continue;
      const io::Dataset model = first_.dataset(source);
      const bool column = source == "frames/column_density";
      double volume = 1;
      for (int axis = 0; axis < grid().dims; ++axis)
        volume *= column && !first_.has(cat("frames/", axis_names[axis])) ? 1 : length(axis);
      const std::string name = column ? source : "frames/density";
      const std::string units = grid().units.label(psi_dimension(grid().dims - (column ? 1 : 0)).power(2));
      const io::Dataset means = output_.create<double>(name, model.extents(), units);
      const io::Dataset errors = output_.create<double>(name + "_error", model.extents(), units);
      const Index frames = model.extents()[0];
      const Index most = std::max<Index>(block_values * frames / std::max<Index>(model.size(), 1), 1);
      for (Index row = 0; row < frames; row += most) {
        const Index rows = std::min(most, frames - row);
        Scatter block = densities(source, row, rows, volume, nullptr);
        means.write_rows(row, rows, block.mean().data());
        errors.write_rows(row, rows, block.errors().data());
      }
      int axis = 0;
      for (const std::string scale : {"t", "tau", "component", "z", "y", "x"}) {
        if (!first_.has("frames/" + scale)) continue;
        const io::Dataset old = first_.dataset("frames/" + scale);
        const io::Dataset copy =
            output_.write("frames/" + scale, old.read<double>().to_vector(), old.text("units"));
        means.attach_scale(axis, copy);
        errors.attach_scale(axis++, copy);
      }
    }
  }

  const std::vector<std::string>& paths_;
  io::Group output_;
  io::Group first_;
  StateHeader header_;
  bool wigner_;
  double atoms_;
  std::vector<double> vacuum_;  // the norm of each component's half quanta
  std::vector<double> times_;
  std::map<std::string, Table> series_;
  std::set<std::string> seen_;
  std::set<double> seeds_;
};

}  // namespace

std::string average_runs(cli::Tool& tool, const std::vector<std::string>& paths, const io::Group& output) {
  if (paths.size() < 2 || std::ssize(paths) > most_runs)
    fail("a mean with errors takes 2 to ", most_runs, " runs, not ", paths.size(),
         "; see evolve --scan seed=1:N");
  for (const std::string& path : paths) require_distinct("-o", tool.output_path(), path);
  return Averager(tool, paths, output).write();
}

}  // namespace coldfield::frontend
