// The CPU executor. A plane passes three phases: its gradient, its own advance, and the inflow of n. They
// follow each other one plane apart, so the fields are updated in place and cross memory once a step.
#include <algorithm>
#include <vector>

#include "device/buffer.hpp"
#include "lattice/executors.hpp"

namespace coldfield::lattice {
namespace {

// Noise is drawn for about this many sites at once, so that short rows also fill the vector lanes.
constexpr int noise_sites = 256;
// Separates scratch arrays: rows read one element past their ends, and equal strides collide in the cache.
constexpr Index gap = 48;

// The planes [first, last] of a lattice. Other bands read the scratch of its two end planes.
template <class Real, int Dims>
class Band {
 public:
  Band(const Steps<Real>& steps, const Fields<Real>& fields, int first, int last)
      : steps_(steps),
        fields_(fields),
        geometry_(steps.geometry),
        first_(first),
        last_(last),
        stride_(geometry_.plane_sites() + gap),
        noise_stride_(std::max(noise_sites / geometry_.width, 1) * Index{geometry_.width}),
        gradients_(Device::cpu, gap + stride_ * slots * 2),
        fluxes_(Device::cpu, gap + stride_ * slots * Dims),
        normals_(Device::cpu, (noise_stride_ + gap) * 4) {}

  // The three parts of a step. All bands of a lattice must finish one before any begins the next.
  void open(Index member, int step) {
    member_ = member;
    step_ = step;
    rule_ = steps_.template rule<Dims>(steps_.members[member], step);
    noise_end_ = 0;
    find_gradient(first_);
    if (last_ != first_) find_gradient(last_);
  }

  void sweep(Band& next) {
    for (int plane = first_; plane <= last_; ++plane) {
      if (plane + 1 < last_) find_gradient(plane + 1);
      advance(plane, plane == last_ ? next.potential(next.first_) : potential(plane + 1));
      if (plane != first_) receive(plane, flux(plane - 1, Dims - 1));
    }
  }

  void close(Band& previous) { receive(first_, previous.flux(previous.last_, Dims - 1)); }

 private:
  static constexpr int slots = 4;

  Index slot(int plane) const { return plane == first_ ? 0 : plane == last_ ? 1 : 2 + plane % 2; }
  Real* force(int plane) { return gradients_.data() + gap + 2 * slot(plane) * stride_; }
  Real* potential(int plane) { return force(plane) + stride_; }
  Quanta<Real>* flux(int plane, int axis) {
    return fluxes_.data() + gap + (Dims * slot(plane) + axis) * stride_;
  }

  void find_gradient(int plane) {
    const Rule<Real, Dims> rule = rule_;
    const Fields<Real> fields = fields_;
    for (int y = 0; y < geometry_.rows; ++y) {
      const Row<Dims> row(geometry_, member_, plane, y);
      Real* forces = force(plane) + Index{y} * row.width;
      Real* m = potential(plane) + Index{y} * row.width;
#pragma GCC ivdep
      for (int x = 0; x < row.width; ++x) {
        const Gradient<Real> gradient = rule.gradient(row.sigma(fields, x), row.n(fields, rule, x));
        forces[x] = gradient.sigma;
        m[x] = gradient.n;
      }
    }
  }

  // The normals of the row that starts at `site`. Rows are asked for in order.
  const Real* normals(Index site) {
    if (site >= noise_end_) {
      noise_begin_ = site;
      noise_end_ = std::min(site + noise_stride_, (last_ + 1) * geometry_.plane_sites());
      steps_.noise(steps_.members[member_], step_)
          .fill(static_cast<std::uint32_t>(site), static_cast<int>(noise_end_ - site), normals_.data(),
                noise_stride_ + gap);
    }
    return normals_.data() + (site - noise_begin_);
  }

  void advance(int plane, const Real* potential_ahead) {
    const Rule<Real, Dims> rule = rule_;
    const Fields<Real> fields = fields_;
    const Index stride = stride_;
    const Index noise_stride = noise_stride_ + gap;
    for (int y = 0; y < geometry_.rows; ++y) {
      const Row<Dims> row(geometry_, member_, plane, y);
      const Index offset = Index{y} * row.width;
      const Real* noise = normals(plane * geometry_.plane_sites() + offset);
      const Real* forces = force(plane) + offset;
      const Real* m = potential(plane) + offset;
      Quanta<Real>* fluxes = flux(plane, 0) + offset;
#pragma GCC ivdep
      for (int x = 0; x < row.width; ++x) {
        const Index i = row.start + x;
        Few<Real, Dims> m_ahead;
        m_ahead[0] = row.right(m, x);
        if constexpr (Dims == 3) m_ahead[1] = m[x + row.ahead[1]];
        m_ahead[Dims - 1] = potential_ahead[offset + x];
        Few<Real, 4> drawn;
        for (int k = 0; k <= Dims; ++k) drawn[k] = noise[k * noise_stride + x];
        Real sigma = fields.sigma[i];
        Momenta<Real, Dims> momenta = fields.template momenta<Dims>(i);
        const auto outflow = rule.advance(sigma, momenta, fields.n[i], {forces[x], m[x]}, m_ahead, drawn);
        fields.store(i, sigma, momenta);
        fields.n[i] -= rule.total(outflow);
        for (int axis = 0; axis < Dims; ++axis) fluxes[axis * stride + x] = outflow[axis];
      }
    }
  }

  void receive(int plane, const Quanta<Real>* flux_behind) {
    const Rule<Real, Dims> rule = rule_;
    for (int y = 0; y < geometry_.rows; ++y) {
      const Row<Dims> row(geometry_, member_, plane, y);
      const Index offset = Index{y} * row.width;
      const Quanta<Real>* along_x = flux(plane, 0) + offset;
      const Quanta<Real>* along_y = flux(plane, 1) + offset;
      Quanta<Real>* n = fields_.n + row.start;
#pragma GCC ivdep
      for (int x = 0; x < row.width; ++x) {
        Few<Quanta<Real>, Dims> behind;
        behind[0] = row.left(along_x, x);
        if constexpr (Dims == 3) behind[1] = along_y[x + row.behind[1]];
        behind[Dims - 1] = flux_behind[offset + x];
        n[x] += rule.inflow(behind);
      }
    }
  }

  Steps<Real> steps_;
  Fields<Real> fields_;
  Geometry geometry_;
  int first_;
  int last_;
  Index stride_;
  Index noise_stride_;
  Buffer<Real> gradients_;
  Buffer<Quanta<Real>> fluxes_;
  Buffer<Real> normals_;
  Index member_ = 0;
  int step_ = 0;
  Rule<Real, Dims> rule_{};
  Index noise_begin_ = 0;
  Index noise_end_ = 0;
};

// Threads share a lattice only if that beats taking one each, and each gets work enough for three barriers.
int choose_bands(const Geometry& geometry, Index members) {
  constexpr Index least_sites = 16384;
  const Index threads = cpu_threads();
  const Index bands =
      std::clamp<Index>(std::min<Index>(geometry.sites() / least_sites, geometry.planes / 2), 1, threads);
  const double shared = 1.15 * static_cast<double>(members) / static_cast<double>(bands);
  return shared < static_cast<double>(ceil_div(members, threads)) ? static_cast<int>(bands) : 1;
}

}  // namespace

template <class Real, int Dims>
void step_on_cpu(const Steps<Real>& steps, const Fields<Real>& fields, const Launch& launch) {
  const Index planes = steps.geometry.planes;
  const int count = launch.bands > 0 ? launch.bands : choose_bands(steps.geometry, steps.member_count);
  std::vector<Band<Real, Dims>> bands;
  if (count == 1) {
    const auto workers = static_cast<int>(std::min<Index>(cpu_threads(), steps.member_count));
    bands.reserve(workers);
    for (int worker = 0; worker < workers; ++worker) bands.emplace_back(steps, fields, 0, planes - 1);
#pragma omp parallel for schedule(static, 1) if (workers > 1)
    for (int worker = 0; worker < workers; ++worker) {
      Band<Real, Dims>& whole = bands[worker];
      for (Index member = worker; member < steps.member_count; member += workers) {
        for (int step = 0; step < steps.count; ++step) {
          whole.open(member, step);
          whole.sweep(whole);
          whole.close(whole);
        }
      }
    }
    return;
  }
  bands.reserve(count);
  for (int b = 0; b < count; ++b)
    bands.emplace_back(steps, fields, planes * b / count, planes * (b + 1) / count - 1);
#pragma omp parallel
  for (Index member = 0; member < steps.member_count; ++member) {
    for (int step = 0; step < steps.count; ++step) {
#pragma omp for schedule(static)
      for (int b = 0; b < count; ++b) bands[b].open(member, step);
#pragma omp for schedule(static)
      for (int b = 0; b < count; ++b) bands[b].sweep(bands[after(b, count)]);
#pragma omp for schedule(static)
      for (int b = 0; b < count; ++b) bands[b].close(bands[before(b, count)]);
    }
  }
}

#define INSTANTIATE(Real, Dims) \
  template void step_on_cpu<Real, Dims>(const Steps<Real>&, const Fields<Real>&, const Launch&);
COLDFIELD_EACH_LATTICE(INSTANTIATE)

}  // namespace coldfield::lattice
