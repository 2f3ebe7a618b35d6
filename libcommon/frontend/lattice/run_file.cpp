#include "frontend/lattice/run_file.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "io/axes.hpp"
#include "lattice/site.hpp"

namespace coldfield::lattice {
namespace {

constexpr std::array<const char*, 6> field_names{"sigma",     "pi",        "n_quanta",
                                                 "current_x", "current_y", "current_z"};
constexpr std::array<const char*, 2> mode_names{"modes/sigma", "modes/n"};

template <class Work>
auto with_real(const Plan& plan, Work work) {
  return plan.single_precision ? work(float{}) : work(double{});
}

// Calls work(first, count, room for them) for runs of members with `each` values, about 2^20 values at a
// time.
template <class T, class Work>
void in_pieces(Index members, Index each, Work work) {
  const Index most = std::clamp<Index>((Index{1} << 20) / std::max<Index>(each, 1), 1, members);
  Buffer<T> values(Device::cpu, most * each);
  for (Index first = 0; first < members; first += most)
    work(first, std::min(most, members - first), values.data());
}

// `leading` and then (z, y, x)
io::Extents with_sites(io::Extents leading, const Plan& plan) {
  leading.insert(leading.end(), plan.points.rbegin(), plan.points.rend());
  return leading;
}

std::vector<std::string> field_axes(std::vector<std::string> leading, const Plan& plan) {
  for (Index axis = std::ssize(plan.points) - 1; axis >= 0; --axis) leading.emplace_back(1, "xyz"[axis]);
  return leading;
}

io::Dataset shaped(const io::Group& root, const std::string& path, const io::Extents& extents) {
  const io::Dataset dataset = root.dataset(path);
  if (dataset.extents() != extents) {
    fail(dataset.name(), " has the shape (", join(dataset.extents(), ", "), "), but its run needs (",
         join(extents, ", "), "); use the file as lattice-sim wrote it");
  }
  return dataset;
}

// Reads members from `first` on, and samples from `skip` on, to where series(entry, member - first) points.
template <class Series>
void read_series(const io::Group& root, RecordLayout layout, const io::Extents& whole, Index first,
                 Index members, Index skip, Series series) {
  const Index length = whole[1] - skip;
  for (int entry = 0; entry < observable::count; ++entry) {
    const io::Dataset dataset = shaped(root, cat("observables/", observable_names[entry]), whole);
    if (members == 1 || series(entry, 1) == series(entry, 0) + length) {
      dataset.read_block({first, skip}, {members, length}, series(entry, 0));
      continue;
    }
    in_pieces<double>(members, length, [&](Index begin, Index count, double* values) {
      dataset.read_block({first + begin, skip}, {count, length}, values);
      for (Index i = 0; i < count; ++i) std::copy_n(values + i * length, length, series(entry, begin + i));
    });
  }
  for (int field = 0; field < 2 && layout.modes > 0; ++field) {
    const io::Dataset dataset =
        shaped(root, mode_names[field], {whole[0], layout.dims, layout.modes, whole[1]});
    const auto read = [&]<class Real>(Index begin, Index count, ComplexOf<Real>* values) {
      dataset.read_block({first + begin, 0, 0, skip}, {count, layout.dims, layout.modes, length}, values);
#pragma omp parallel for if (count * length > statistics::many_samples)
      for (Index row = 0; row < count * layout.mode_count(); ++row) {
        const int entry = RecordLayout::mode_start(static_cast<int>(row % layout.mode_count())) + 2 * field;
        double* re = series(entry, begin + row / layout.mode_count());
        double* im = series(entry + 1, begin + row / layout.mode_count());
        for (Index t = 0; t < length; ++t) {
          re[t] = values[row * length + t].re;
          im[t] = values[row * length + t].im;
        }
      }
    };
    const Index each = layout.mode_count() * length;
    dataset.is_single_precision() ? in_pieces<ComplexOf<float>>(members, each, read)
                                  : in_pieces<Complex>(members, each, read);
  }
}

template <class Real>
void write_modes(const io::Group& root, const Simulation& simulation, int field) {
  const RecordLayout layout = simulation.plan().layout();
  const Index members = simulation.plan().members();
  const Index length = simulation.samples_taken();
  const io::Dataset dataset =
      root.create<ComplexOf<Real>>(mode_names[field], {members, layout.dims, layout.modes, length});
  in_pieces<ComplexOf<Real>>(
      members, layout.mode_count() * length, [&](Index first, Index count, ComplexOf<Real>* values) {
        for (Index row = 0; row < count * layout.mode_count(); ++row) {
          const int entry = RecordLayout::mode_start(static_cast<int>(row % layout.mode_count())) + 2 * field;
          const double* re = simulation.series(entry, first + row / layout.mode_count());
          const double* im = simulation.series(entry + 1, first + row / layout.mode_count());
          for (Index t = 0; t < length; ++t) values[row * length + t] = Complex{re[t], im[t]}.as<Real>();
        }
        dataset.write_rows(first, count, values);
      });
}

// T and J at the times of the samples, and the scan point of each row.
void write_scan(const io::Group& root, const Plan& plan, const std::vector<double>& t) {
  std::vector<double> temperatures;
  std::vector<double> fields(t.size());
  for (Index point = 0; point < plan.scan_points(); ++point) {
    for (std::size_t i = 0; i < t.size(); ++i) {
      temperatures.push_back(value_at(plan.temperatures[point], t[i]));
      if (point == 0) fields[i] = value_at(plan.field, t[i]);
    }
  }
  root.write("scan/temperature", {plan.scan_points(), std::ssize(t)}, temperatures.data());
  root.write("scan/field", fields);
  root.write("scan/t", t);
  std::vector<Index> points(plan.members());
  std::vector<Index> numbers(plan.members());
  for (Index member = 0; member < plan.members(); ++member) {
    points[member] = member / plan.replicas;
    numbers[member] = plan.first_replica + member % plan.replicas;
  }
  root.write("scan/point", points);
  root.write("scan/replica_number", numbers);
  const io::Group scan = root.group("scan");
  io::name_axes(scan, "temperature", {"scan_point", "t"});
  io::name_axes(scan, "field", {"t"});
  for (const char* name : {"point", "replica_number"}) io::name_axes(scan, name, {"replica"});
}

// Calls work(field, its path, a value of its type) for each array of the state.
template <class Work>
void for_each_field(const Plan& plan, Work work) {
  with_real(plan, [&]<class Real>(Real) {
    for (std::size_t i = 0; i < 3 + plan.points.size(); ++i) {
      const auto field = static_cast<Field>(i);
      const std::string path = cat("state/", field_names[i]);
      field == Field::n ? work(field, path, Quanta<Real>{}) : work(field, path, Real{});
    }
  });
}

io::Dataset create_snapshots(const io::Group& root, const std::string& path, const Plan& plan, Index count) {
  return with_real(plan, [&]<class Real>(Real) {
    return root.create<Real>(path, with_sites({count, plan.members()}, plan));
  });
}

// The start and the extents of some members of one snapshot.
std::array<io::Extents, 2> snapshot_block(const Plan& plan, Index number, Index first, Index count) {
  io::Extents start{number, first};
  start.resize(2 + plan.points.size());
  return {start, with_sites({1, count}, plan)};
}

}  // namespace

std::string kind_of(const io::Group& root) { return root.has_attribute("kind") ? root.text("kind") : ""; }

double series_bytes(const Plan& plan) {
  const double each = 8.0 * static_cast<int>(observable::count) +
                      plan.layout().mode_count() * (plan.single_precision ? 16.0 : 32.0);
  return each * static_cast<double>(plan.members()) * static_cast<double>(plan.samples());
}

double field_bytes(const Plan& plan) {
  return static_cast<double>(plan.members() * volume(plan.points)) * (plan.single_precision ? 4 : 8);
}

void write_series(const io::Group& root, const Simulation& simulation) {
  const Plan& plan = simulation.plan();
  const Index length = simulation.samples_taken();
  root.set_integers("points", plan.points);
  root.set_integers("thermalize_steps", {plan.thermalize.begin(), plan.thermalize.end()});
  root.set_integer("steps_done", simulation.steps_done());
  root.set_integer("seed", plan.seed);
  const std::vector<double> t =
      evenly_spaced(0, static_cast<double>(plan.measure_every) * plan.model.dt, length);
  root.write("observables/t", t);
  for (int entry = 0; entry < observable::count; ++entry) {
    const io::Dataset dataset =
        root.create<double>(cat("observables/", observable_names[entry]), {plan.members(), length});
    in_pieces<double>(plan.members(), length, [&](Index first, Index count, double* values) {
      for (Index i = 0; i < count; ++i)
        std::copy_n(simulation.series(entry, first + i), length, values + i * length);
      dataset.write_rows(first, count, values);
    });
    io::name_axes(root.group("observables"), observable_names[entry], {"replica", "t"});
  }
  if (plan.modes > 0) {
    root.write("modes/t", t);
    root.write("modes/k", evenly_spaced(1, 1, plan.modes));
  }
  for (int field = 0; field < 2 && plan.modes > 0; ++field) {
    with_real(plan, [&]<class Real>(Real) { write_modes<Real>(root, simulation, field); });
    io::name_axes(root.group("modes"), cat("/", mode_names[field]), {"replica", "axis", "k", "t"});
  }
  write_scan(root, plan, t);
}

void write_state(const io::Group& root, const Simulation& simulation) {
  const Plan& plan = simulation.plan();
  const Index sites = volume(plan.points);
  for_each_field(plan, [&]<class T>(Field field, const std::string& path, T) {
    const io::Dataset dataset = root.create<T>(path, with_sites({plan.members()}, plan));
    in_pieces<T>(plan.members(), sites, [&](Index first, Index count, T* values) {
      simulation.ensemble().download(field, first * sites, count * sites, values);
      dataset.write_rows(first, count, values);
    });
  });
  const io::Group state = root.group("state");
  for (const std::string& name : state.children()) io::name_axes(state, name, field_axes({"replica"}, plan));
  state.write("quantum", simulation.quanta());
  io::name_axes(state, "quantum", {"scan_point"});
}

std::vector<double> read_quanta(const io::Group& root) {
  if (kind_of(root) != run_kind)
    fail("'", root.file(), "' is not from lattice-sim; name a result or a checkpoint of it");
  if (!root.has("state"))
    fail("'", root.file(), "' was written with --no-state, so it cannot be continued; run it again");
  const Buffer<double> quanta =
      shaped(root, "state/quantum", {count_scan_points(root)}).read_finite<double>();
  return {quanta.span().begin(), quanta.span().end()};
}

void resume(const io::Group& root, Simulation& simulation) {
  const Plan& plan = simulation.plan();
  const auto done = static_cast<Index>(root.number("steps_done"));
  if (done > plan.total_steps()) {
    fail("'", root.file(), "' has already run ", done - plan.thermalize_steps(),
         " steps; --steps is the total, and must be at least that");
  }
  simulation.resume(done);
  const Index sites = volume(plan.points);
  for_each_field(plan, [&]<class T>(Field field, const std::string& path, T) {
    const io::Dataset dataset = shaped(root, path, with_sites({plan.members()}, plan));
    in_pieces<T>(plan.members(), sites, [&](Index first, Index count, T* values) {
      dataset.read_rows(first, count, values);
      simulation.ensemble().upload(field, first * sites, count * sites, values);
    });
  });
  read_series(root, plan.layout(), {plan.members(), simulation.samples_taken()}, 0, plan.members(), 0,
              [&](int entry, Index member) { return simulation.series(entry, member); });
}

void exchange(Archive& archive, Simulation& simulation) {
  const Plan& plan = simulation.plan();
  const bool loading = archive.loading();
  Index done = simulation.steps_done();
  archive.value(done);
  simulation.resume(done);
  const Index sites = volume(plan.points);
  for_each_field(plan, [&]<class T>(Field field, const std::string&, T) {
    in_pieces<T>(plan.members(), sites, [&](Index first, Index count, T* values) {
      if (!loading) simulation.ensemble().download(field, first * sites, count * sites, values);
      archive.bytes(values, count * sites * sizeof(T), Device::cpu);
      if (loading) simulation.ensemble().upload(field, first * sites, count * sites, values);
    });
  });
  const Index each = plan.members() * plan.layout().size();
  archive.table(simulation.samples_taken(), each * sizeof(double), [&](Index first, Index count, void* rows) {
    for (Index i = 0; i < each; ++i) {
      double* kept = simulation.series(static_cast<int>(i / plan.members()), i % plan.members()) + first;
      double* saved = static_cast<double*>(rows) + i * count;
      std::copy_n(loading ? saved : kept, count, loading ? kept : saved);
    }
  });
}

Snapshots::Snapshots(const io::Group& root, const Plan& plan, Index every, Index count)
    : plan_(plan),
      sigma_(create_snapshots(root, "snapshots/sigma", plan, count)),
      n_(create_snapshots(root, "snapshots/n", plan, count)) {
  root.write("snapshots/t", evenly_spaced(0, static_cast<double>(every) * plan.model.dt, count));
  for (const char* name : {"sigma", "n"})
    io::name_axes(root.group("snapshots"), name, field_axes({"t", "replica"}, plan));
}

void Snapshots::write(Index number, const Simulation& simulation) const {
  const Index sites = volume(plan_.points);
  with_real(plan_, [&]<class Real>(Real) {
    in_pieces<Real>(plan_.members(), sites, [&](Index first, Index count, Real* values) {
      const auto [start, extents] = snapshot_block(plan_, number, first, count);
      simulation.ensemble().download(Field::sigma, first * sites, count * sites, values);
      sigma_.write_block(start, extents, values);
      simulation.ensemble().download(Field::n, first * sites, count * sites, values);
      for (Index member = 0; member < count; ++member) {
        const auto quantum = static_cast<Real>(simulation.quanta()[(first + member) / plan_.replicas]);
        for (Real& value : std::span(values + member * sites, sites))
          value = to_real(std::bit_cast<Quanta<Real>>(value)) * quantum;
      }
      n_.write_block(start, extents, values);
    });
  });
}

void Snapshots::copy_from(const io::Group& root, Index count) const {
  with_real(plan_, [&]<class Real>(Real) {
    for (const auto& [path, to] : {std::pair{"snapshots/sigma", &sigma_}, std::pair{"snapshots/n", &n_}}) {
      const io::Dataset from = root.dataset(path);
      const io::Dataset* target = to;
      in_pieces<Real>(plan_.members(), volume(plan_.points), [&](Index first, Index members, Real* values) {
        for (Index number = 0; number < count; ++number) {
          const auto [start, extents] = snapshot_block(plan_, number, first, members);
          from.read_block(start, extents, values);
          target->write_block(start, extents, values);
        }
      });
    }
  });
}

void Snapshots::exchange(Archive& archive, const io::CheckpointStore& store, io::OutputFile& file,
                         Index count) const {
  io::exchange_rows(archive, store, file, sigma_, count);
  io::exchange_rows(archive, store, file, n_, count);
}

Index count_scan_points(const io::Group& root) { return root.dataset("scan/temperature").extents().at(0); }

Recording read_recording(const io::Group& root, Index point, double start_time) {
  const Index samples = root.dataset("observables/t").size();
  const Index scan_points = count_scan_points(root);
  Recording recording{.modes = static_cast<int>(root.number("param_modes")),
                      .interval = root.number("param_measure_every") * root.number("param_dt"),
                      .replicas = static_cast<Index>(root.number("param_replicas"))};
  for (const double side : root.numbers("points")) recording.points.push_back(static_cast<Index>(side));
  check_points(recording.points);
  if (samples == 0) fail("it was stopped while thermalising; finish it with lattice-sim --restart");
  const double skipped = std::ceil(start_time / recording.interval - 1e-9);
  if (skipped >= static_cast<double>(samples)) {
    fail("--discard ", start_time,
         " leaves nothing, as the run ends at t = ", static_cast<double>(samples - 1) * recording.interval);
  }
  const auto skip = static_cast<Index>(skipped);
  recording.start_time = static_cast<double>(skip) * recording.interval;
  recording.length = samples - skip;

  std::vector<double> values(recording.length);
  const auto steady = [&] { return std::ranges::min(values) == std::ranges::max(values) ? values[0] : NAN; };
  shaped(root, "scan/field", {samples}).read_rows(skip, recording.length, values.data());
  recording.field = steady();
  shaped(root, "scan/temperature", {scan_points, samples})
      .read_block({point, skip}, {1, recording.length}, values.data());
  recording.temperature = steady();

  const RecordLayout layout = recording.layout();
  const Index each = recording.replicas * recording.length;
  require_memory(Device::cpu, static_cast<double>(each) * (layout.size() + 4) * sizeof(double),
                 "the analysis");
  for (int entry = 0; entry < layout.size(); ++entry) recording.series.emplace_back(Device::cpu, each);
  read_series(root, layout, {scan_points * recording.replicas, samples}, point * recording.replicas,
              recording.replicas, skip,
              [&](int entry, Index replica) { return &recording.series[entry][replica * recording.length]; });
  double total = 0;
#pragma omp parallel for reduction(+ : total) if (each > statistics::many_samples)
  for (const Buffer<double>& series : recording.series)
    total += std::reduce(series.data(), series.data() + each);
  if (!std::isfinite(total)) fail("its series hold NaN or infinity; run it again");
  return recording;
}

}  // namespace coldfield::lattice
