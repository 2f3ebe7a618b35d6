#include "lattice/ensemble.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "device/for_each.hpp"
#include "lattice/executors.hpp"
#include "lattice/meter.hpp"

namespace coldfield::lattice {
namespace {

template <class Real>
Coefficients<Real> coefficients_of(const Model& model, bool conserved) {
  const auto real = [](double value) { return static_cast<Real>(value); };
  const auto decay = [&](double gamma) { return real((2 - gamma * model.dt) / (2 + gamma * model.dt)); };
  // The noise matches the decay as it was rounded, so that weak damping keeps its temperature.
  const auto noise = [&](double gamma, double mass) {
    return real(std::sqrt(mass * (1 - square<double>(decay(gamma)))));
  };
  return {.msq_a = real(model.msq_a),
          .sixth_lambda = real(model.lambda / 6),
          .msq_b = real(model.msq_b),
          .coupling = real(model.coupling),
          .coupling_sq = real(model.coupling_sq),
          .dt = real(model.dt),
          .mobility = real(model.mobility),
          .decay_a = decay(model.gamma_a),
          .decay_b = decay(model.gamma_b),
          .noise_a = noise(model.gamma_a, 1),
          .noise_b = noise(model.gamma_b, model.mobility),
          .conserved = conserved ? 1 : 0};
}

template <class Real, int Dims>
struct Start {
  Steps<Real> steps;
  Fields<Real> fields;
  Real sigma;
  Real n;

  COLDFIELD_HD void operator()(const Point& point) const {
    const Member<Real> member = steps.members[point.member];
    const Real spread = steps.template rule<Dims>(member, 0).root_temperature;
    const Few<Real, 4> normals =
        steps.noise(member, 0).template normals<Real>(static_cast<std::uint32_t>(point.at.x));
    Momenta<Real, Dims> momenta{spread * normals[0]};
    for (int axis = 0; axis < Dims; ++axis) {
      momenta.current[axis] = spread * std::sqrt(steps.coefficients.mobility) * normals[axis + 1];
    }
    fields.store(point.index, sigma, momenta);
    fields.n[point.index] = to_quanta(n * member.per_quantum);
  }
};

// One set of fields. The gaps keep each array aligned, and out of step with the others in the CPU's cache.
template <class Real, int Dims>
struct Storage {
  static constexpr Index gap = 96;
  Buffer<Real> reals;
  Buffer<Quanta<Real>> quanta;

  Fields<Real> allocate(Device device, Index size) {
    const Index stride = ceil_div(size, 32) * 32 + gap;
    reals = Buffer<Real>(device, gap + (2 + Dims) * stride);
    quanta = Buffer<Quanta<Real>>(device, gap + stride);
    if (device == Device::gpu) {  // rows read into the gaps, and compute-sanitizer wants them written
      reals.zero();
      quanta.zero();
    }
    Real* first = reals.data() + gap;
    Fields<Real> fields{first, first + stride, {}, quanta.data() + gap};
    for (int axis = 0; axis < 3; ++axis) fields.current[axis] = first + (2 + axis % Dims) * stride;
    return fields;
  }
};

template <class Real, int Dims>
class EnsembleOf final : public Ensemble {
 public:
  EnsembleOf(Device device, const EnsembleSetup& setup)
      : device_(device),
        geometry_{static_cast<int>(setup.points.front()), static_cast<int>(Dims == 3 ? setup.points[1] : 1),
                  static_cast<int>(setup.points.back())},
        layout_(setup.layout()),
        launch_(setup.launch),
        seed_(setup.seed) {
    const Index count = std::ssize(setup.replicas);
    int copies = 1;
#if COLDFIELD_CUDA
    if (device == Device::gpu) {
      blocks_ = resident_blocks<Real, Dims>(geometry_, count, launch_);
      if (!blocks_) tiling_ = choose_tiling<Real, Dims>(geometry_, count, launch_);
      copies = blocks_ ? 1 : 2;
    }
#endif
    const double each = static_cast<double>(geometry_.sites() * copies * (3 + Dims) * sizeof(Real)) +
                        Meter::bytes_per_member(geometry_, layout_);
    require_memory(device, each * static_cast<double>(count),
                   cat("an ensemble of ", count, " such lattices"));
    fields_ = storage_.allocate(device, count * geometry_.sites());
    if (copies == 2) spare_ = spare_storage_.allocate(device, count * geometry_.sites());
    meter_.emplace(device, geometry_, count, layout_);
    std::vector<Member<Real>> members;
    members.reserve(count);
    for (const Replica& replica : setup.replicas) {
      members.push_back({static_cast<std::uint32_t>(replica.point),
                         static_cast<std::uint32_t>(replica.number),
                         static_cast<Real>(replica.breaking_field), static_cast<Real>(replica.n_quantum),
                         static_cast<Real>(1 / replica.n_quantum)});
    }
    members_ = Buffer<Member<Real>>(device, members);
  }

  void start(const Stretch& stretch, double sigma, double n) override {
    Steps<Real> steps = prepare(stretch);
    steps.stage = Stage::start;
    steps.first = 0;
    for_each_point(device_, Shape{{geometry_.sites(), 1, 1}, members_.size()},
                   Start<Real, Dims>{steps, fields_, static_cast<Real>(sigma), static_cast<Real>(n)});
  }

  std::vector<double> advance(const Stretch& stretch) override {
    Steps<Real> steps = prepare(stretch);
    const Index every = stretch.measure_every;
    const Index end = stretch.first + stretch.count;
    const Index taken = every == 0 ? 0 : end / every - stretch.first / every;
    double* records = make_room(taken);
    while (steps.first < end) {
      steps.count =
          static_cast<int>(std::min(end - steps.first, every == 0 ? end : every - steps.first % every));
      run(steps);
      steps.first += steps.count;
      if (every != 0 && steps.first % every == 0) {
        meter_->measure<Real, Dims>(steps, steps.count, fields_, records);
        records += record_values();
      }
      steps.forcing += steps.count * steps.forcing_stride;
    }
    return fetch(taken);
  }

  std::vector<double> measure(const Stretch& stretch) override {
    meter_->measure<Real, Dims>(prepare(stretch), 0, fields_, make_room(1));
    return fetch(1);
  }

  void download(Field field, Index first, Index count, void* host) const override {
    copy_bytes(host, Device::cpu, address(field, first), device_, count * sizeof(Real));
  }

  void upload(Field field, Index first, Index count, const void* host) override {
    copy_bytes(address(field, first), device_, host, Device::cpu, count * sizeof(Real));
  }

 private:
  Steps<Real> prepare(const Stretch& stretch) {
    std::vector<Forcing<Real>> forcing;
    forcing.reserve(stretch.baths.size());
    for (const Bath& bath : stretch.baths) {
      forcing.push_back({static_cast<Real>(std::sqrt(bath.temperature)), static_cast<Real>(bath.field)});
    }
    if (forcing_.size() < std::ssize(forcing)) forcing_ = Buffer<Forcing<Real>>(device_, std::ssize(forcing));
    copy_bytes(forcing_.data(), device_, forcing.data(), Device::cpu, forcing.size() * sizeof(Forcing<Real>));
    return {.geometry = geometry_,
            .coefficients = coefficients_of<Real>(stretch.model, stretch.conserved),
            .member_count = members_.size(),
            .members = members_.data(),
            .forcing = forcing_.data(),
            .forcing_stride = std::ssize(forcing) == stretch.scan_points ? 0 : stretch.scan_points,
            .keys = round_keys(seed_),
            .stage = stretch.stage,
            .first = stretch.first,
            .count = stretch.count};
  }

  void run(const Steps<Real>& steps) {
#if COLDFIELD_CUDA
    if (blocks_) return step_resident<Real, Dims>(steps, fields_, *blocks_);
    if (device_ == Device::gpu) return step_streaming<Real, Dims>(steps, fields_, spare_, tiling_);
#endif
    step_on_cpu<Real, Dims>(steps, fields_, launch_);
  }

  Index record_values() const { return members_.size() * layout_.size(); }

  double* make_room(Index measurements) {
    const Index size = measurements * record_values();
    if (records_.size() < size) records_ = Buffer<double>(device_, size);
    return records_.data();
  }

  std::vector<double> fetch(Index measurements) const {
    std::vector<double> values(measurements * record_values());
    copy_bytes(values.data(), Device::cpu, records_.data(), device_, values.size() * sizeof(double));
    synchronize(device_);
    return values;
  }

  void* address(Field field, Index index) const {
    if (field == Field::n) return fields_.n + index;
    if (field == Field::sigma) return fields_.sigma + index;
    if (field == Field::pi) return fields_.pi + index;
    return fields_.current[static_cast<int>(field) - static_cast<int>(Field::current_x)] + index;
  }

  Device device_;
  Geometry geometry_;
  RecordLayout layout_;
  Launch launch_;
  Index seed_;
  Storage<Real, Dims> storage_;
  Storage<Real, Dims> spare_storage_;
  Fields<Real> fields_{};
  Fields<Real> spare_{};
  std::optional<Meter> meter_;
  Buffer<Member<Real>> members_;
  Buffer<Forcing<Real>> forcing_;
  Buffer<double> records_;
#if COLDFIELD_CUDA
  std::optional<int> blocks_;
  Tiling tiling_{};
#endif
};

int bits_of(bool single_precision) { return single_precision ? range_bits<float> : range_bits<double>; }

}  // namespace

double quantum_for(double range, bool single_precision) {
  const double exponent = std::clamp(std::ceil(std::log2(range)), -60.0, 120.0);
  return std::ldexp(1, static_cast<int>(exponent) - bits_of(single_precision));
}

double range_of(double quantum, bool single_precision) {
  return std::ldexp(quantum, bits_of(single_precision));
}

std::unique_ptr<Ensemble> Ensemble::make(Device device, const EnsembleSetup& setup) {
  check_points(setup.points);
  if (setup.points.size() == 2) {
    if (setup.single_precision) return std::make_unique<EnsembleOf<float, 2>>(device, setup);
    return std::make_unique<EnsembleOf<double, 2>>(device, setup);
  }
  if (setup.single_precision) return std::make_unique<EnsembleOf<float, 3>>(device, setup);
  return std::make_unique<EnsembleOf<double, 3>>(device, setup);
}

}  // namespace coldfield::lattice
