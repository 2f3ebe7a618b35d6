// A lattice is measured in slabs of whole rows. A slab sums its sites, and projects sigma and n on its rows
// and columns: the modes along the axes need only those. A second pass adds up the slabs.
#include "lattice/meter.hpp"

#include <algorithm>
#include <vector>

#include "device/reduce.hpp"

namespace coldfield::lattice {
namespace {

// The quanta are summed in two halves. Each sum is exact, so a conserved n reads the same to the last bit.
constexpr int n_high = observable::count;
constexpr int low_bits = 26;
constexpr int term_count = n_high + 1;

struct Slabs {
  Geometry geometry;
  RecordLayout layout;
  int rows_each;
  int count;  // in a lattice
  const Complex* roots = nullptr;
  double* scratch = nullptr;

  Slabs(const Geometry& lattice, RecordLayout record)
      : geometry(lattice),
        layout(record),
        rows_each(static_cast<int>(std::min<Index>(std::max(2048 / lattice.width, 8), lattice_rows()))),
        count(static_cast<int>(ceil_div(lattice_rows(), rows_each))) {}

  COLDFIELD_HD Index lattice_rows() const { return Index{geometry.rows} * geometry.planes; }
  COLDFIELD_HD Index size() const { return layout.size() + 1 + 2 * (Index{geometry.width} + rows_each); }
  // A record of plain sums, and then the high half of n.
  COLDFIELD_HD double* sums(Index slab) const { return scratch + slab * size(); }
};

template <class Real, int Dims>
struct Slab {
  const Slabs& all;
  Index member;
  unsigned first_row;
  int rows;
  double* sums;
  double* column_sums;  // of sigma, then of n
  double* row_sums;

  COLDFIELD_HD Slab(const Slabs& slabs, unsigned index)
      : all(slabs),
        member(index / all.count),
        first_row(index % all.count * all.rows_each),
        rows(static_cast<int>(std::min<Index>(all.rows_each, all.lattice_rows() - first_row))),
        sums(all.sums(index)),
        column_sums(sums + all.layout.size() + 1),
        row_sums(column_sums + 2 * Index{all.geometry.width}) {}

  COLDFIELD_HD int plane_of(int r) const {
    return Dims == 2 ? first_row + r : (first_row + r) / all.geometry.rows;
  }
  COLDFIELD_HD int y_of(int r) const { return Dims == 2 ? 0 : (first_row + r) % all.geometry.rows; }
  COLDFIELD_HD Row<Dims> row(int r) const { return {all.geometry, member, plane_of(r), y_of(r)}; }

  // The share of the entries first, first + stride, ... of a projection in a mode.
  COLDFIELD_HD Sums<4> mode_share(int mode, int first, int stride) const {
    const Geometry& geometry = all.geometry;
    const int axis = mode / all.layout.modes;
    const Index k = mode % all.layout.modes + 1;
    const bool last = axis == Dims - 1;
    const int side = axis == 0 ? geometry.width : last ? geometry.planes : geometry.rows;
    const Complex* roots = all.roots + (axis == 0 ? 0 : geometry.width + (last ? geometry.rows : 0));
    const double* values = axis == 0 ? column_sums : row_sums;
    const int length = axis == 0 ? geometry.width : rows;
    Sums<4> share;
    for (int i = first; i < length; i += stride) {
      const Index turn = k * (axis == 0 ? i : last ? plane_of(i) : y_of(i));
      const Complex root = roots[turn < side ? turn : turn % side];
      const double sigma = values[i];
      const double n = values[length + i];
      share += {{sigma * root.re, sigma * root.im, n * root.re, n * root.im}};
    }
    return share;
  }

  COLDFIELD_HD void store_mode(int mode, const Sums<4>& total) const {
    for (int part = 0; part < 4; ++part) sums[RecordLayout::mode_start(mode) + part] = total[part];
  }
  COLDFIELD_HD void store_terms(const Sums<term_count>& total) const {
    for (int term = 0; term < n_high; ++term) sums[term] = total[term];
    sums[all.layout.size()] = total[n_high];
  }
};

template <class Real, int Dims>
COLDFIELD_HD Sums<term_count> site_terms(const Rule<Real, Dims>& rule, const Fields<Real>& fields,
                                         const Row<Dims>& row, int x) {
  const Coefficients<Real>& c = rule.c;
  const Index i = row.start + x;
  const Star<Real, Dims> sigma_star = row.sigma(fields, x);
  const Star<Real, Dims> n_star = row.n(fields, rule, x);
  const Gradient<Real> gradient = rule.gradient(sigma_star, n_star);
  const Momenta<Real, Dims> momenta = fields.template momenta<Dims>(i);
  Real nu = row.left(fields.current[0] + row.start, x) - momenta.current[0];
  Real current_sq = square(momenta.current[0]);
  for (int axis = 1; axis < Dims; ++axis) {
    nu += fields.current[axis][i + row.behind[axis]] - momenta.current[axis];
    current_sq += square(momenta.current[axis]);
  }
  const Real sigma = sigma_star.here;
  const Real n = n_star.here;
  // A term of degree k in the fields appears k times in sigma dH/dsigma + n dH/dn.
  const Real excess = rule.field + sigma * (c.coupling_sq * n + c.sixth_lambda / 2 * square(sigma));
  const Real potential = (sigma * (gradient.sigma - excess) + n * gradient.n) / 2;
  // The product of the momenta half a step before and after. With it, free fields conserve energy exactly.
  const Real kinetic = (square(momenta.pi) + current_sq * (1 / c.mobility) -
                        c.dt * (momenta.pi * gradient.sigma + nu * gradient.n)) /
                       2;
  const auto low = static_cast<std::int32_t>(fields.n[i] & ((1 << low_bits) - 1));
  const auto high = static_cast<std::int32_t>(fields.n[i] >> low_bits);
  return {{sigma, square(sigma), momenta.pi, square(momenta.pi), static_cast<double>(low), square(n), nu,
           square(nu), potential + kinetic, potential, static_cast<double>(high)}};
}

COLDFIELD_HD double joined(double low, double high) { return high * (1 << low_bits) + low; }

template <class Real, int Dims>
void sum_slab_on_cpu(const Slab<Real, Dims>& slab, const Rule<Real, Dims> rule, const Fields<Real> fields) {
  // Sums are kept for each of a few columns, so that the loop over x vectorises.
  constexpr int lanes = 64;
  const int width = slab.all.geometry.width;
  Few<Few<double, lanes>, term_count> partial{};
  double* columns = slab.column_sums;
  std::fill_n(columns, 2 * Index{width}, 0.0);
  for (int r = 0; r < slab.rows; ++r) {
    const Row<Dims> row = slab.row(r);
    for (int first = 0; first < width; first += lanes) {
      const int count = std::min(lanes, width - first);
#pragma GCC ivdep
      for (int lane = 0; lane < count; ++lane) {
        const Sums<term_count> terms = site_terms(rule, fields, row, first + lane);
        for (int term = 0; term < term_count; ++term) partial[term][lane] += terms[term];
      }
    }
    double row_sigma = 0;
    double row_n = 0;
#pragma omp simd reduction(+ : row_sigma, row_n)
    for (int x = 0; x < width; ++x) {
      const double sigma = fields.sigma[row.start + x];
      const double n = rule.density(fields.n[row.start + x]);
      columns[x] += sigma;
      columns[width + x] += n;
      row_sigma += sigma;
      row_n += n;
    }
    slab.row_sums[r] = row_sigma;
    slab.row_sums[slab.rows + r] = row_n;
  }
  Sums<term_count> total;
  for (int lane = 0; lane < std::min(lanes, width); ++lane) {
    for (int term = 0; term < term_count; ++term) total[term] += partial[term][lane];
  }
  slab.store_terms(total);
  for (int mode = 0; mode < slab.all.layout.mode_count(); ++mode)
    slab.store_mode(mode, slab.mode_share(mode, 0, 1));
}

#ifdef __CUDACC__
// A block to a slab, and a warp to a row or a mode.
template <class Real, int Dims>
__global__ void __launch_bounds__(detail::block_threads)
    slab_kernel(const Slabs slabs, const Steps<Real> steps, int step, const Fields<Real> fields) {
  constexpr int warps = detail::block_threads / 32;
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int width = slabs.geometry.width;
  const Slab<Real, Dims> slab(slabs, blockIdx.x);
  const Rule<Real, Dims> rule = steps.template rule<Dims>(steps.members[slab.member], step);
  Sums<term_count> total;
  for (int r = warp; r < slab.rows; r += warps) {
    const Row<Dims> row = slab.row(r);
    Sums<2> along;
#pragma unroll 2
    for (int x = lane; x < width; x += 32) {
      const Sums<term_count> terms = site_terms(rule, fields, row, x);
      total += terms;
      along += {{terms[observable::sigma], rule.density(fields.n[row.start + x])}};
    }
    along = detail::warp_total(along);
    if (lane == 0) {
      slab.row_sums[r] = along[0];
      slab.row_sums[slab.rows + r] = along[1];
    }
  }
  const Index start = slab.row(0).start;
  for (int x = threadIdx.x; x < width; x += detail::block_threads) {
    Sums<2> down;
#pragma unroll 8
    for (int r = 0; r < slab.rows; ++r) {
      const Index i = start + Index{r} * width + x;
      down += {{fields.sigma[i], rule.density(fields.n[i])}};
    }
    slab.column_sums[x] = down[0];
    slab.column_sums[width + x] = down[1];
  }
  total = detail::block_total(total);  // its barrier also completes the projections
  if (threadIdx.x == 0) slab.store_terms(total);
  for (int mode = warp; mode < slabs.layout.mode_count(); mode += warps) {
    const Sums<4> sum = detail::warp_total(slab.mode_share(mode, lane, 32));
    if (lane == 0) slab.store_mode(mode, sum);
  }
}
#endif

// The sum of one entry over `count` slabs: first, first + stride, ...
COLDFIELD_HD double gather(const Slabs& slabs, Index first, Index stride, Index count, int entry) {
  double total = 0;
  for (Index i = 0; i < count; ++i) total += slabs.sums(first + i * stride)[entry];
  return total;
}

// Slabs are added in groups of this many, which keeps the loops short on a large lattice.
constexpr int group_slabs = 64;

struct AddGroups {
  Slabs slabs;
  Index groups;  // in a lattice

  COLDFIELD_HD void operator()(Index i) const {
    const int entries = slabs.layout.size() + 1;
    const Index group = i / entries;
    const Index offset = group % groups * group_slabs;
    const Index first = group / groups * slabs.count + offset;
    const auto entry = static_cast<int>(i % entries);
    slabs.sums(first)[entry] =
        gather(slabs, first, 1, std::min(Index{group_slabs}, slabs.count - offset), entry);
  }
};

template <class Real>
struct Finish {
  Slabs slabs;
  Index stride;
  const Member<Real>* members;
  double* records;

  COLDFIELD_HD void operator()(Index i) const {
    const Index member = i / slabs.layout.size();
    const auto entry = static_cast<int>(i % slabs.layout.size());
    const auto total = [&](int of) {
      return gather(slabs, member * slabs.count, stride, ceil_div(slabs.count, stride), of);
    };
    const auto sites = static_cast<double>(slabs.geometry.sites());
    double sum = total(entry);
    if (entry == observable::n) sum = joined(sum, total(slabs.layout.size())) * members[member].quantum;
    records[i] = sum / (entry < observable::count ? sites : std::sqrt(sites));
  }
};

}  // namespace

Meter::Meter(Device device, const Geometry& geometry, Index members, RecordLayout layout)
    : device_(device), layout_(layout) {
  std::vector<Complex> roots;
  for (const int side : {geometry.width, geometry.rows, geometry.planes}) {
    for (int x = 0; x < side; ++x) roots.push_back(quarter_turn_phase(-4.0 * x / side));
  }
  roots_ = Buffer<Complex>(device, roots);
  const Slabs slabs(geometry, layout);
  scratch_ = Buffer<double>(device, members * slabs.count * slabs.size());
}

double Meter::bytes_per_member(const Geometry& geometry, RecordLayout layout) {
  const Slabs slabs(geometry, layout);
  return static_cast<double>(slabs.count * slabs.size()) * sizeof(double);
}

template <class Real, int Dims>
void Meter::measure(const Steps<Real>& steps, int step, const Fields<Real>& fields, double* records) {
  Slabs slabs(steps.geometry, layout_);
  slabs.roots = roots_.data();
  slabs.scratch = scratch_.data();
  const Index count = steps.member_count * slabs.count;
  if (device_ == Device::gpu) {
#ifdef __CUDACC__
    slab_kernel<Real, Dims><<<count, detail::block_threads>>>(slabs, steps, step, fields);
    cuda::check_launch();
#endif
  } else {
#pragma omp parallel for schedule(static) if (count > 4)
    for (Index index = 0; index < count; ++index) {
      const Slab<Real, Dims> slab(slabs, index);
      sum_slab_on_cpu(slab, steps.template rule<Dims>(steps.members[slab.member], step), fields);
    }
  }
  const Index groups = ceil_div(slabs.count, group_slabs);
  if (groups > 1)
    for_each(device_, steps.member_count * groups * (layout_.size() + 1), AddGroups{slabs, groups});
  for_each(device_, steps.member_count * layout_.size(),
           Finish<Real>{slabs, groups > 1 ? group_slabs : 1, steps.members, records});
}

#define INSTANTIATE(Real, Dims) \
  template void Meter::measure<Real, Dims>(const Steps<Real>&, int, const Fields<Real>&, double*);
COLDFIELD_EACH_LATTICE(INSTANTIATE)

}  // namespace coldfield::lattice
