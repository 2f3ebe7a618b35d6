// The CPU executor. Each stretch of an output row is a weighted sum of stretches of input rows.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "stencil/pass.hpp"

namespace coldfield::stencil {
namespace {

constexpr int stretch_length = 2048;  // doubles; even, so that it never splits a complex number
constexpr int strip_doubles = 8192;   // a strip of rows, whose neighbours along z stay in the cache
constexpr int slab_planes = 64;
[[maybe_unused]] constexpr Index parallel_size =
    32768;  // below this, starting threads costs more than it saves

struct Stretch {
  int begin;  // columns
  int end;
  int y;
  int z;

  int length() const { return end - begin; }
  Index row_start(const Layout& layout) const { return z * layout.plane() + Index{y} * layout.width(); }
};

class WeightedRows {
 public:
  void add(const double* row, double weight) {
    if (weight == 0) return;
    rows_[count_] = row;
    weights_[count_++] = weight;
  }

  // Sets `out` to the sum, or adds the sum to it.
  void write(double* out, int length, bool adds) {
    static constexpr auto kernels = []<int... Counts>(std::integer_sequence<int, Counts...>) {
      return std::array{&WeightedRows::combine<Counts>...};
    }(std::make_integer_sequence<int, max_taps + 2>{});
    if (adds) add(out, 1);
    kernels[count_](*this, out, length);
  }

 private:
  template <int Count>
  static void combine(const WeightedRows& terms, double* out, int length) {
    const auto rows = terms.rows_;
    const auto weights = terms.weights_;
#pragma GCC ivdep
    for (Index i = 0; i < length; ++i) {
      double sum = 0;
#pragma GCC unroll 12
      for (int k = 0; k < Count; ++k) sum += weights[k] * rows[k][i];
      out[i] = sum;
    }
  }

  std::array<const double*, max_taps + 1> rows_{};
  std::array<double, max_taps + 1> weights_{};
  int count_ = 0;
};

// In these three, `row` is the start of the stretch's row and `out` is the start of the stretch.
void along_x(const Band& band, int parts, const double* row, const Stretch& at, double* out, bool adds) {
  const int begin = std::clamp(band.before() * parts, at.begin, at.end);
  const int end = std::clamp((band.points - band.after()) * parts, begin, at.end);
  if (begin < end) {
    WeightedRows sum;
    band.for_each_tap(begin / parts, [&](Index j, double weight) { sum.add(row + j * parts, weight); });
    sum.write(out + begin - at.begin, end - begin, adds);
  }
  for (const auto& [from, to] : {std::pair{at.begin, begin}, {end, at.end}}) {
    for (int column = from; column < to; ++column) {
      const double* part = row + (column & (parts - 1));
      double sum = 0;
      band.for_each_tap(column >> (parts - 1),
                        [&](Index j, double weight) { sum += weight * part[j * parts]; });
      out[column - at.begin] = adds ? out[column - at.begin] + sum : sum;
    }
  }
}

void across_rows(const Band& band, int i, Index stride, const double* row, const Stretch& at, double* out,
                 bool adds) {
  WeightedRows sum;
  band.for_each_tap(i, [&](int j, double weight) { sum.add(row + (j - i) * stride + at.begin, weight); });
  sum.write(out, at.length(), adds);
}

void along(int axis, const Band& band, const Layout& layout, const double* row, const Stretch& at,
           double* out, bool adds) {
  if (axis == 0) return along_x(band, layout.parts, row, at, out, adds);
  across_rows(band, axis == 1 ? at.y : at.z, layout.stride(axis), row, at, out, adds);
}

// A thread's room for two stretches, and for a ring of rows of Z f that neighbouring rows of Y Z f share.
struct Scratch {
  std::vector<double> stretches;
  std::vector<double> ring;
  std::array<Index, max_taps> ring_rows{};  // 1 + the index at which each starts; 0 while it is empty
};

// Products need the stretch to be a whole row. A pass has at most one Y Z f.
void write_product(const Output& output, const Layout& layout, const Stretch& at, double* out,
                   Scratch& scratch) {
  if (output.x.input != nullptr) {
    const int other = output.y.input != nullptr ? 1 : 2;
    along(other, output.term(other).band, layout, output.x.input + at.row_start(layout), at,
          scratch.stretches.data(), false);
    return along_x(output.x.band, layout.parts, scratch.stretches.data(), at, out, false);
  }
  scratch.ring.resize(Index{max_taps} * at.length());
  const Band& band = output.y.band;
  int slot = at.y + band.rows[band.row_number(at.y)].offset + max_taps;
  WeightedRows sum;
  band.for_each_tap(at.y, [&](int y, double weight) {
    slot %= max_taps;
    double* row = scratch.ring.data() + Index{slot} * at.length();
    const Stretch source{at.begin, at.end, y, at.z};
    const Index start = source.row_start(layout);
    if (std::exchange(scratch.ring_rows[slot++], start + 1) != start + 1) {
      along(2, output.z.band, layout, output.z.input + start, source, row, false);
    }
    sum.add(row, weight);
  });
  sum.write(out, at.length(), false);
}

// Calls visit(stretch, scratch) for all of the array.
template <class Visit>
void for_each_stretch(const Layout& layout, bool whole_rows, Visit visit) {
  const int length = whole_rows ? layout.width() : std::min(layout.width(), stretch_length);
  const int strip_rows = std::max(8, strip_doubles / length);
  const Shape tiles{{ceil_div(layout.width(), length), ceil_div(layout.points.y, strip_rows),
                     ceil_div(layout.points.z, slab_planes)}};
#pragma omp parallel if (layout.plane() * layout.points.z > parallel_size)
  {
    Scratch scratch{std::vector<double>(2 * Index{length})};
#pragma omp for schedule(guided)
    for (Index index = 0; index < tiles.size(); ++index) {
      const Triple<Index> tile = tiles.point(index).at;
      const int begin = static_cast<int>(tile.x) * length;
      const int first_row = static_cast<int>(tile.y) * strip_rows;
      const int first_plane = static_cast<int>(tile.z) * slab_planes;
      const int end = begin + std::min(length, layout.width() - begin);
      for (int z = first_plane; z < std::min(first_plane + slab_planes, layout.points.z); ++z) {
        for (int y = first_row; y < std::min(first_row + strip_rows, layout.points.y); ++y) {
          visit(Stretch{begin, end, y, z}, scratch);
        }
      }
    }
  }
}

template <int Parts>
void add_advection(const double* beta, const double* up, const double* down, double* out, Index length) {
#pragma GCC ivdep
  for (Index i = 0; i < length / Parts; ++i) {
    for (Index k = Parts * i; k < Parts * (i + 1); ++k) {
      const double rising = up[k];
      const double falling = down[k];
      out[k] += beta[i] * (AdvectionPass::leans_up(beta[i]) ? rising : falling);
    }
  }
}

}  // namespace

void run_on_cpu(const Pass& pass) {
  const Layout& layout = pass.layout;
  const bool has_product = std::ranges::any_of(pass.outputs, &Output::is_product);
  for_each_stretch(layout, has_product, [&](const Stretch& at, Scratch& scratch) {
    const Index start = at.row_start(layout);
    for (int k = 0; k < pass.count; ++k) {
      const Output& output = pass.outputs[k];
      double* out = output.values + start + at.begin;
      if (output.is_product) {
        write_product(output, layout, at, out, scratch);
        continue;
      }
      bool adds = false;
      for (int axis = 2; axis >= 0; --axis) {
        const Term& term = output.term(axis);
        if (term.input == nullptr) continue;
        along(axis, term.band, layout, term.input + start, at, out, std::exchange(adds, true));
      }
    }
  });
}

void run_on_cpu(const AdvectionPass& pass) {
  const Layout& layout = pass.layout;
  for_each_stretch(layout, false, [&](const Stretch& at, Scratch& scratch) {
    const Index start = at.row_start(layout);
    double* up = scratch.stretches.data();
    double* down = up + at.length();
    double* out = pass.up.values + start + at.begin;
    std::fill_n(out, at.length(), 0.0);
    for (int axis = 0; axis < pass.dims; ++axis) {
      const double* row = pass.up.x.input + start;
      const double* beta = pass.beta[axis] + (start + at.begin) / layout.parts;
      along(axis, pass.up.term(axis).band, layout, row, at, up, false);
      along(axis, pass.down.term(axis).band, layout, row, at, down, false);
      (layout.parts == 1 ? add_advection<1> : add_advection<2>)(beta, up, down, out, at.length());
    }
  });
}

}  // namespace coldfield::stencil
