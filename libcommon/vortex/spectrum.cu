#include "vortex/spectrum.hpp"

#include <array>
#include <cmath>

#include "device/reduce.hpp"
#include "gpe/kinetic.hpp"
#include "gpe/operators.hpp"

namespace coldfield::vortex {
namespace {

struct Current {
  const Complex* psi;
  const Complex* momentum;
  Box box;
  int axis;
  double rotation;
  double* current;

  COLDFIELD_HD void operator()(const Point& point) const {
    const double lever = axis == 0 ? -box.position(1, point.at.y) : box.position(0, point.at.x);
    const Complex value = psi[point.index];
    current[point.index] = real_dot(value, momentum[point.index]) - rotation * lever * abs2(value);
  }
};

// Turns (p - A) psi into w.
template <int Dims>
struct RemovePhase {
  const Complex* psi;
  Triple<Complex*> fields;
  double least_ratio;  // of |psi|^2 to |grad psi|^2, under which a point is a node

  // Part by part, which the CPU can vectorise.
  COLDFIELD_HD static Complex choose(bool first, Complex a, Complex b) {
    return {first ? a.re : b.re, first ? a.im : b.im};
  }
  COLDFIELD_HD static Complex load(const Complex* values, Index i) { return {values[i].re, values[i].im}; }

  COLDFIELD_HD void operator()(Index i) const {
    Complex steepest{0, 0};
    for (int axis = 0; axis < Dims; ++axis) {
      const Complex slope = load(fields[axis], i);
      steepest = choose(abs2(slope) > abs2(steepest), slope, steepest);
    }
    // A node has no phase: it takes that of a point just beside it.
    const Complex own = load(psi, i);
    const Complex value = choose(abs2(own) > least_ratio * abs2(steepest), own, times_i(steepest));
    const double density = abs2(value);
    const Complex turn = choose(density > 0, conj(value) * (1 / sqrt(density)), {1, 0});
    for (int axis = 0; axis < Dims; ++axis) {
      const Complex turned = load(fields[axis], i) * turn;
      fields[axis][i].re = turned.re;
      fields[axis][i].im = turned.im;
    }
  }
};

template <int Dims>
void remove_phase(Device device, const Box& box, const Complex* psi, const Triple<Complex*>& fields) {
  for_each(device, box.size(), RemovePhase<Dims>{psi, fields, square(1e-10 * box.spacing(0))});
}

// The modes that one shell has on one row. Each shell gathers its own, so the order of the sums is fixed.
struct ShellOnRow {
  const Complex* psi;
  Triple<Complex*> fields;
  Box box;
  Triple<double> spacing;  // of the modes
  double width;
  double weight;

  // The least |m| along x that lies in `shell` or beyond.
  COLDFIELD_HD Index first_mode(Index shell, double across_squared) const {
    const double room = square((static_cast<double>(shell) - 0.5) * width) - across_squared;
    if (shell == 0 || room <= 0) return 0;
    return static_cast<Index>(std::min(ceil(sqrt(room) / spacing.x), static_cast<double>(box.points.x)));
  }

  COLDFIELD_HD Shell mode(Index here, Index opposite, const Triple<double>& k) const {
    double flow = 0;
    double pressure = 0;
    Complex divergence{};
    for (int axis = 0; axis < box.dims; ++axis) {
      // The transforms of the real and imaginary parts of w.
      const Complex own = fields[axis][here] * 0.5;
      const Complex mirrored = conj(fields[axis][opposite]) * 0.5;
      flow += abs2(own + mirrored);
      pressure += abs2(own - mirrored);
      divergence += (own + mirrored) * k[axis];
    }
    const double k_squared = k.x * k.x + k.y * k.y + k.z * k.z;
    const double compressible = k_squared > 0 ? std::min(abs2(divergence) / k_squared, flow) : 0;
    return {weight / 2 * (flow - compressible), weight / 2 * compressible, weight / 2 * pressure,
            weight * abs2(psi[here]), 1};
  }

  COLDFIELD_HD Shell operator()(const Point& task) const {
    const Triple<Index>& n = box.points;
    const Index y = task.at.x;
    const Index z = task.at.y;
    const double ky = spacing.y * static_cast<double>(signed_mode(y, n.y));
    const double kz = spacing.z * static_cast<double>(signed_mode(z, n.z));
    const Index row = (z * n.y + y) * n.x;
    const Index mirror = ((z == 0 ? 0 : n.z - z) * n.y + (y == 0 ? 0 : n.y - y)) * n.x;
    const double across_squared = ky * ky + kz * kz;
    const Index end = std::min(first_mode(task.member + 1, across_squared), n.x / 2 + 1);
    // The energies are the same at k and -k, so a row counts both. A Nyquist mode has no opposite.
    const bool is_paired = 2 * y != n.y && 2 * z != n.z;
    Shell sums;
    for (Index m = first_mode(task.member, across_squared); m < end; ++m) {
      const double kx = spacing.x * static_cast<double>(m);
      if (is_paired && m > 0 && 2 * m < n.x) {
        Shell pair = mode(row + m, mirror + n.x - m, {kx, ky, kz});
        sums += pair;
        pair.norm = weight * abs2(psi[mirror + n.x - m]);
        sums += pair;
        continue;
      }
      if (2 * m < n.x) sums += mode(row + m, mirror + (m == 0 ? 0 : n.x - m), {kx, ky, kz});
      if (m > 0) sums += mode(row + n.x - m, mirror + m, {-kx, ky, kz});
    }
    return sums;
  }
};

struct CentredDensity {
  const Complex* modes;
  Shape shape;
  double scale;
  double* density;

  COLDFIELD_HD void operator()(const Point& point) const {
    Index index = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Index m = point.at[axis] - shape.points[axis] / 2;
      index += (m < 0 ? m + shape.points[axis] : m) * shape.stride(axis);
    }
    density[point.index] = scale * abs2(modes[index]);
  }
};

}  // namespace

SpectrumAnalyser::SpectrumAnalyser(const gpe::Hamiltonian& hamiltonian, const Box& box, Device device,
                                   double width)
    : box_(box),
      device_(device),
      width_(width),
      bundles_(device, box.shape()),
      transform_(device, box.shape()),
      shells_(device, static_cast<Index>(shell_count(box, width))) {
  gauges_.reserve(box.dims);
  for (int axis = 0; axis < box.dims; ++axis) {
    gauges_.emplace_back(hamiltonian, box, axis, device);
    fields_.emplace_back(device, box.size());
  }
}

double SpectrumAnalyser::shell_count(const Box& box, double width) {
  return std::floor(std::sqrt(2 * box.greatest_kinetic_energy()) / width + 0.500001) + 1;
}

double SpectrumAnalyser::bytes_per_point(const gpe::Hamiltonian& hamiltonian, int dims) {
  return 16.0 * dims + gpe::Operators::bytes_per_point(hamiltonian);
}

void SpectrumAnalyser::apply_momentum(const Complex* psi, int axis, double time) {
  const gpe::LineGaugeView gauge = gauges_[axis].at(time);
  fft::convolve_lines(bundles_, axis, gpe::LoadLine<double, const Complex*>{psi, gauge.phase},
                      gpe::TimesMomentum{{box_, axis, gauge}},
                      gpe::StoreLine<double>{fields_[axis].data(), gauge.phase});
}

Buffer<double> SpectrumAnalyser::current(const Complex* psi, int axis, double time, double extra_rotation) {
  apply_momentum(psi, axis, time);
  Buffer<double> values(device_, box_.size());
  for_each_point(
      device_, box_.shape(),
      Current{psi, fields_[axis].data(), box_, axis, axis < 2 ? extra_rotation : 0, values.data()});
  return values;
}

std::vector<Shell> SpectrumAnalyser::measure(Complex* psi, double time) {
  Triple<Complex*> fields{};
  for (int axis = 0; axis < box_.dims; ++axis) {
    apply_momentum(psi, axis, time);
    fields[axis] = fields_[axis].data();
  }
  std::array{remove_phase<1>, remove_phase<2>, remove_phase<3>}[box_.dims - 1](device_, box_, psi, fields);
  for (Buffer<Complex>& field : fields_) transform_.run(fft::Direction::forward, field.data());
  transform_.run(fft::Direction::forward, psi);
  reduce_members(device_, Shape{{box_.points.y, box_.points.z, 1}, shells_.size()},
                 ShellOnRow{psi,
                            fields,
                            box_,
                            {box_.mode_spacing(0), box_.mode_spacing(1), box_.mode_spacing(2)},
                            width_,
                            box_.cell_volume() / static_cast<double>(box_.size())},
                 shells_.data());
  return shells_.to_vector();
}

Buffer<double> SpectrumAnalyser::momentum_density(const Complex* modes) const {
  Buffer<double> density(device_, box_.size());
  const double scale = square(box_.cell_volume()) / std::pow(2 * pi, box_.dims);
  for_each_point(device_, box_.shape(), CentredDensity{modes, box_.shape(), scale, density.data()});
  return density;
}

}  // namespace coldfield::vortex
