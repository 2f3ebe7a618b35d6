#include "lattice/analysis.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "core/evenly_spaced.hpp"
#include "device/sums.hpp"
#include "statistics/time_series.hpp"

namespace coldfield::lattice {
namespace {

using statistics::BlockMeans;
using statistics::Memory;
using statistics::Signal;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
// In memory times. Blocks of this length are all but independent, and segments resolve the narrowest line.
constexpr double block_times = 20;
constexpr double segment_times = 64;
constexpr Index enough_blocks = 32;

// Offsets into a mode of the record.
constexpr int sigma_part = 0;
constexpr int n_part = 2;

class Analyst {
 public:
  explicit Analyst(const Recording& recording)
      : data_(recording),
        layout_(recording.layout()),
        sites_(static_cast<double>(volume(recording.points))),
        blocks_{recording.replicas, recording.length},
        abs_sigma_(recording.series[observable::sigma].copy_to(Device::cpu)) {
    for (double& value : abs_sigma_.span()) value = std::abs(value);
    for (const int entry : {observable::sigma, observable::sigma_sq, observable::n, observable::n_sq,
                            observable::potential_energy}) {
      watch(observable_names[entry], real(data_.series[entry]));
    }
    watch("abs_sigma", real(abs_sigma_));
    if (layout_.modes == 0) return;
    const auto longest = static_cast<int>(std::ranges::max_element(data_.points) - data_.points.begin());
    watch("sigma_mode", mode(longest * layout_.modes, sigma_part));
    watch("n_mode", mode(longest * layout_.modes, n_part));
  }

  Analysis run(double segment_time) {
    judge();
    add_means();
    add_fluctuations();
    add_structure_factors();
    add_times();
    add_spectra(segment_time);
    add_histories();
    return std::move(result_);
  }

 private:
  struct Watched {
    Signal signal;
    Memory memory;
  };

  Signal real(const Buffer<double>& values) const {
    return {values.data(), nullptr, data_.replicas, data_.length, data_.length};
  }
  Signal mode(int number, int part) const {
    const int entry = RecordLayout::mode_start(number) + part;
    return {data_.series[entry].data(), data_.series[entry + 1].data(), data_.replicas, data_.length,
            data_.length};
  }
  bool is_long() const { return data_.replicas * data_.length > statistics::many_samples; }
  void watch(const std::string& name, const Signal& signal) { watched_[name] = {signal, memory_of(signal)}; }

  // terms(replica, time) gives one sample's quantities, as Sums.
  template <class Terms>
  BlockMeans block_means(Terms terms) const {
    using Total = decltype(terms(0, 0));
    BlockMeans means(blocks_, std::extent_v<decltype(Total::value)>);
#pragma omp parallel for if (is_long())
    for (Index block = 0; block < blocks_.count(); ++block) {
      const Index replica = blocks_.replica(block);
      const Index begin = blocks_.begin(block);
      const Index end = blocks_.end(block);
      Total total;
      for (Index time = begin; time < end; ++time) total += terms(replica, time);
      for (Index i = 0; i < means.quantities(); ++i)
        means.of(block)[i] = total.value[i] / static_cast<double>(end - begin);
    }
    return means;
  }

  Estimate mean_of(const Signal& signal) const {
    BlockMeans means(blocks_, 1);
#pragma omp parallel for if (is_long())
    for (Index block = 0; block < blocks_.count(); ++block) {
      *means.of(block) = signal.mean(blocks_.replica(block), blocks_.begin(block), blocks_.end(block));
    }
    return means.estimates().front();
  }

  void add(const std::string& name, const Estimate& estimate) {
    result_.figures.emplace_back(name, estimate);
  }

  void add_curve(const std::string& name, const std::vector<Index>& extents,
                 const std::vector<Estimate>& points, const std::string& along = "") {
    Curve values{name, extents, {}, along};
    Curve errors{name + "_error", extents, {}, along};
    for (const Estimate& point : points) {
      values.values.push_back(point.value);
      errors.values.push_back(point.error);
    }
    result_.curves.push_back(std::move(values));
    result_.curves.push_back(std::move(errors));
  }

  void add_axis(const std::string& name, Index count, double first, double spacing) {
    result_.curves.push_back({name, {count}, evenly_spaced(first, spacing, count)});
  }

  // The size of a slow mode is the last thing to settle on a large lattice.
  bool size_drifts(const Signal& signal) const {
    Buffer<double> sizes(Device::cpu, signal.replicas * signal.length);
#pragma omp parallel for if (is_long())
    for (Index i = 0; i < sizes.size(); ++i) sizes[i] = std::sqrt(abs2(signal.at(0, i)));
    return drifts(real(sizes));
  }

  // Decides whether the series can be trusted, and how to cut them into independent blocks.
  void judge() {
    double longest = 0;
    bool apart = false;
    for (const auto& [name, series] : watched_) {
      const bool is_real = series.signal.im == nullptr;
      if (series.memory.time > longest) result_.slowest = name;
      longest = std::max(longest, series.memory.time);
      apart = apart || (is_real && replicas_differ(series.signal, series.memory));
      if (data_.driven() || !result_.drifting.empty()) continue;
      if (is_real ? drifts(series.signal) : size_drifts(series.signal)) result_.drifting = name;
    }
    const auto length = static_cast<double>(data_.length);
    result_.memory_time = longest * data_.interval;
    result_.too_short = !data_.driven() && length < least_memory_times * longest;
    if (data_.replicas < statistics::many_replicas && !apart && !data_.driven()) {
      const Index least = data_.replicas == 1 ? std::min<Index>(data_.length, 4) : 1;
      blocks_.pieces = std::clamp(static_cast<Index>(length / (block_times * longest)), least,
                                  ceil_div(enough_blocks, data_.replicas));
    }
    result_.blocks = blocks_.count();
  }

  void add_means() {
    for (int entry = 0; entry < observable::count; ++entry)
      add(observable_names[entry], mean_of(real(data_.series[entry])));
    add("abs_sigma", mean_of(real(abs_sigma_)));
  }

  // Powers 1 to 4 of the distance from the overall mean, which keeps the cumulants free of cancellation.
  // Then comes the power in the lowest mode of sigma on each axis.
  BlockMeans moments(const Signal& signal, double centre, int axes = 0) const {
    std::vector<Signal> lowest(axes);
    for (int axis = 0; axis < axes; ++axis) lowest[axis] = mode(axis * layout_.modes, sigma_part);
    return block_means([&](Index replica, Index time) {
      const double distance = signal.at(replica, time).re - centre;
      const double squared = square(distance);
      Sums<7> powers{{distance, squared, squared * distance, square(squared)}};
      for (int axis = 0; axis < 3; ++axis)
        powers[4 + axis] = axis < axes ? abs2(lowest[axis].at(replica, time)) : 0;
      return powers;
    });
  }

  static double second(const double* m) { return m[1] - square(m[0]); }
  static double third(const double* m) { return m[2] - 3 * m[0] * m[1] + 2 * m[0] * square(m[0]); }
  static double fourth(const double* m) {
    return m[3] - 4 * m[0] * m[2] - 3 * square(m[1]) + 12 * square(m[0]) * m[1] - 6 * square(square(m[0]));
  }

  Estimate variance_of(const Signal& signal, double factor) const {
    return moments(signal, mean_of(signal).value).estimate([&](const double* m) {
      return factor * second(m);
    });
  }

  void add_fluctuations() {
    const Signal sigma = real(data_.series[observable::sigma]);
    const double beta = data_.temperature > 0 ? 1 / data_.temperature : not_a_number;
    const int axes = layout_.modes > 0 ? layout_.dims : 0;
    const BlockMeans central = moments(sigma, mean_of(sigma).value, axes);
    add("susceptibility", variance_of(sigma, sites_ * beta));
    add("abs_susceptibility", variance_of(real(abs_sigma_), sites_ * beta));
    add("specific_heat",
        variance_of(real(data_.series[observable::potential_energy]), sites_ * square(beta)));
    add("cumulant_2", central.estimate(second));
    add("cumulant_3", central.estimate(third));
    add("cumulant_4", central.estimate(fourth));
    add("binder", moments(sigma, 0).estimate([](const double* m) { return 1 - m[3] / (3 * square(m[1])); }));
    // S(0)/S(p) = 1 + xi^2 p^2, averaged over the lowest p of the axes
    add("correlation_length", central.estimate([&](const double* m) {
      double sum = 0;
      for (int axis = 0; axis < axes; ++axis)
        sum += (sites_ * second(m) / m[4 + axis] - 1) / momentum_sq(1, data_.points[axis]);
      return std::sqrt(sum / axes);
    }));
  }

  void add_structure_factors() {
    if (layout_.modes == 0) return;
    const std::vector<Index> extents{layout_.dims, layout_.modes};
    Curve momenta{"momentum", extents};
    std::array<std::vector<Estimate>, 3> factors;
    for (int number = 0; number < layout_.mode_count(); ++number) {
      momenta.values.push_back(2 * pi * (number % layout_.modes + 1) /
                               static_cast<double>(data_.points[number / layout_.modes]));
      const Signal sigma = mode(number, sigma_part);
      const Signal n = mode(number, n_part);
      const auto products = [&](Index replica, Index time) {
        const Complex a = sigma.at(replica, time);
        const Complex b = n.at(replica, time);
        return Sums<3>{{abs2(a), abs2(b), real_dot(a, b)}};
      };
      const std::vector<Estimate> means = block_means(products).estimates();
      for (int i = 0; i < 3; ++i) factors[i].push_back(means[i]);
    }
    result_.curves.push_back(std::move(momenta));
    add_curve("structure_sigma", extents, factors[0]);
    add_curve("structure_n", extents, factors[1]);
    add_curve("structure_cross", extents, factors[2]);
  }

  void add_times() {
    for (const std::string name : {"sigma", "abs_sigma", "potential_energy", "sigma_mode", "n_mode"}) {
      const auto found = watched_.find(name);
      if (found == watched_.end() || data_.driven()) {
        add("tau_" + name, {not_a_number, not_a_number});
        continue;
      }
      const statistics::Autocorrelation correlation =
          autocorrelation(found->second.signal, blocks_, found->second.memory);
      add("tau_" + name, {correlation.time.value * data_.interval, correlation.time.error * data_.interval});
      add_axis("lag_" + name, std::ssize(correlation.rho), 0, data_.interval);
      add_curve("autocorrelation_" + name, {std::ssize(correlation.rho)}, correlation.rho, "lag_" + name);
    }
  }

  // The classical fluctuation-dissipation theorem: rho(w) = w S(w)/T.
  void add_spectra(double segment_time) {
    const Index longest = data_.length / (blocks_.pieces > 1 ? 5 : 2) / 2 * 2;
    if (data_.driven() || data_.temperature == 0 || longest < 4) return;
    const auto natural = static_cast<double>(
        std::bit_ceil(static_cast<std::size_t>(segment_times * result_.memory_time / data_.interval)));
    const double wanted = segment_time > 0 ? segment_time / data_.interval : natural;
    const Index most = segment_time > 0 ? data_.length / 2 : longest / 2;
    const Index segment = 2 * std::lround(std::clamp(wanted / 2, 2.0, static_cast<double>(most)));
    const Index count = segment / 2 + 1;
    const double spacing = 2 * pi / (static_cast<double>(segment) * data_.interval);
    const auto append = [&](std::vector<Estimate>& points, const Signal& signal, double factor) {
      double omega = 0;
      for (const Estimate& power : power_spectrum(signal, blocks_, segment)) {
        const double scale = factor * omega * data_.interval / data_.temperature;
        points.push_back({scale * power.value, scale * power.error});
        omega += spacing;
      }
    };
    add_axis("omega", count, 0, spacing);
    std::vector<Estimate> uniform;
    append(uniform, real(data_.series[observable::sigma]), sites_);
    add_curve("spectral_sigma_uniform", {count}, uniform, "omega");
    if (layout_.modes == 0) return;
    for (const int part : {sigma_part, n_part}) {
      std::vector<Estimate> points;
      for (int number = 0; number < layout_.mode_count(); ++number) append(points, mode(number, part), 1);
      add_curve(part == sigma_part ? "spectral_sigma" : "spectral_n", {layout_.dims, layout_.modes, count},
                points, "omega");
    }
  }

  // Means over the replicas at each time, for ramps and quenches.
  void add_histories() {
    add_axis("t", data_.length, data_.start_time, data_.interval);
    for (const std::string name : {"sigma", "abs_sigma", "sigma_sq", "n_sq", "potential_energy"}) {
      BlockMeans means({data_.replicas, 1}, data_.length);
      const double* values = watched_.at(name).signal.re;
      std::copy_n(values, data_.replicas * data_.length, means.of(0));
      add_curve("history_" + name, {data_.length}, means.estimates(), "t");
    }
  }

  const Recording& data_;
  RecordLayout layout_;
  double sites_;
  statistics::Blocks blocks_;
  Buffer<double> abs_sigma_;
  std::map<std::string, Watched> watched_;
  Analysis result_;
};

}  // namespace

Analysis analyze(const Recording& recording, double segment_time) {
  return Analyst(recording).run(segment_time);
}

}  // namespace coldfield::lattice
