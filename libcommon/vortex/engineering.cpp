#include "vortex/engineering.hpp"

#include <algorithm>
#include <complex>
#include <functional>
#include <map>

#include "core/error.hpp"
#include "vortex/core_profile.hpp"

namespace coldfield::vortex {
namespace {

using Plane = std::complex<double>;
constexpr Plane imaginary_unit{0, 1};
// In widths of the core. A coarser grid holds a slow core in place, though the spectral tail is small.
constexpr double most_vortex_spacing = 1.1;
constexpr double most_soliton_spacing = 0.5;

Plane unit(Plane z) {
  const double size = std::sqrt(std::norm(z));
  return size > 0 ? z / size : 1;
}

Plane power(Plane phase, Index n) {
  Plane result = 1;
  for (Index i = 0; i < std::abs(n); ++i) result *= n < 0 ? std::conj(phase) : phase;
  return result;
}

// The phase at z of a unit vortex at 0 and its periodic images: that of z, of a sine, or of Jacobi's first
// theta function. A period of 0 means none, and |z| is within one period on each axis.
Plane vortex_phase(Plane z, double period_x, double period_y) {
  if (period_x == 0 && period_y == 0) return unit(z);
  if (period_x == 0 || (period_y > 0 && period_y < period_x))
    return imaginary_unit * vortex_phase(-imaginary_unit * z, period_y, period_x);
  if (z.imag() < 0) return -vortex_phase(-z, period_x, period_y);
  // sin u prod (1 - q^2n e^2iu) (1 - q^2n e^-2iu), with no exponential that grows
  const Plane u = pi * z / period_x;
  const Plane turn = std::polar(1.0, u.real());
  Plane rising = square(turn) * std::exp(-2 * u.imag());
  Plane product = imaginary_unit * std::conj(turn) * (1.0 - rising);
  if (period_y == 0) return unit(product);
  const double decay = 2 * pi * period_y / period_x;
  const double q_squared = std::exp(-decay);
  Plane falling = square(std::conj(turn)) * std::exp(2 * u.imag() - decay);
  while (std::norm(falling) + std::norm(rising * q_squared) > 1e-32) {
    rising *= q_squared;
    product *= (1.0 - rising) * (1.0 - falling);
    falling *= q_squared;
  }
  return unit(product);
}

// The least r from `least` on at which doubling it raises the amplitude by only 2^(|charge|/2).
double knee(const std::function<double(double)>& amplitude, Index charge, double least, double most) {
  const auto excess = [&](double r) {
    return amplitude(2 * r) - std::exp2(static_cast<double>(std::abs(charge)) / 2) * amplitude(r);
  };
  double low = least;
  double high = least;
  while (high < most && excess(high) > 0) low = std::exchange(high, 1.2 * high);
  for (int halving = 0; halving < 16; ++halving)
    (excess((low + high) / 2) > 0 ? low : high) = (low + high) / 2;
  return low;
}

// The state before the edits: where the cloud lies, and how wide cores are in it.
class Survey {
 public:
  Survey(std::span<const Complex> psi, const Box& box, double coupling)
      : psi_(psi), box_(box), coupling_(coupling) {
    for (int axis = 0; axis < box.dims; ++axis) cell_ = std::max(cell_, box.spacing(axis));
    for (const Complex& value : psi) peak_ = std::max(peak_, abs2(value));
    for (int axis = 0; axis < box.dims; ++axis) {
      if (plane_peak(axis, box.position(axis, 0)) >= default_threshold * peak_)
        periods_[axis] = box.length[axis];
    }
  }

  // The box's length on each axis whose edge the cloud reaches, and otherwise 0.
  const Vector& periods() const { return periods_; }
  double offset(int axis, double difference) const {
    return periods_[axis] > 0 ? nearest_image(difference, periods_[axis]) : difference;
  }

  double plane_peak(int axis, double position) const {
    const Shape shape = box_.shape();
    const Index layer = wrapped(std::lround(cells(axis, position)), box_.points[axis]);
    double peak = 0;
    for (Index line = 0; line < shape.lines(axis); ++line)
      peak = std::max(peak, abs2(psi_[shape.line_start(axis, line) + layer * shape.stride(axis)]));
    return peak;
  }

  Jet jet(const Vector& r) const {
    Vector at{};
    for (int axis = 0; axis < box_.dims; ++axis) at[axis] = cells(axis, r[axis]);
    Interpolant near({psi_.data()}, box_);
    near.follow_flow(cell_of(at));
    return near.jet(at);
  }

  double circle_density(const Vector& centre, double radius, int axis = 2) const {
    constexpr int samples = 24;
    double sum = 0;
    for (int i = 0; i < samples; ++i) {
      Vector r = centre;
      r[(axis + 1) % 3] += radius * std::cos(2 * pi * i / samples);
      r[(axis + 2) % 3] += radius * std::sin(2 * pi * i / samples);
      sum += abs2(jet(r).value);
    }
    return sum / samples;
  }

  // A core at the cloud's surface or beyond must not reshape the whole cloud. Without repulsion nothing
  // heals, and a core is made as narrow as the grid resolves.
  double healing_length(double density) const {
    if (!(coupling_ > 0)) return 2 * cell_;
    return 1 / std::sqrt(coupling_ *
                         (density < default_threshold * peak_ ? peak_ : std::max(density, peak_ / 16)));
  }

  void require_unpinned(const char* what, int axis, double most_spacing) const {
    if (box_.spacing(axis) <= most_spacing) return;
    fail("this grid would pin the ", what, ", whose core is too narrow for it; use at least ",
         next_fast_size(static_cast<Index>(std::ceil(1.02 * box_.length[axis] / most_spacing))),
         " points along ", axis_names[axis], " (gen-grid --points). --core lifts this check");
  }

  // It looks round the point too, in case a core lies there already.
  double new_core(const Vortex& vortex) const {
    const double radius = std::min(3 * healing_length(peak_), std::min(box_.length.x, box_.length.y) / 2);
    double density = 0;
    for (Index layer = 0; layer < box_.points.z; ++layer) {
      const Vector r{vortex.x, vortex.y, box_.position(2, layer)};
      density = std::max({density, abs2(jet(r).value), circle_density(r, radius)});
    }
    return healing_length(density);
  }

  // The healing length that fits a core of the state. A hole that the potential digs is not a core.
  double fitted_core(const Vortex& vortex, const CoreProfile& profile) const {
    const auto amplitude = [&](double r) { return std::sqrt(circle_density({vortex.x, vortex.y, 0}, r)); };
    const double radius =
        knee(amplitude, vortex.charge, cell_ / 4, std::min(box_.length.x, box_.length.y) / 4);
    const double fitted = radius / knee(std::cref(profile), vortex.charge, 0.1, 1e3);
    return coupling_ > 0 ? std::min(fitted, 2 / (std::sqrt(coupling_) * amplitude(2 * radius))) : fitted;
  }

  // b/a where psi = a z + b conj(z) at a vortex, or the same for conj(psi) at an antivortex.
  Plane ellipticity(const Vortex& vortex) const {
    if (std::abs(vortex.charge) > 1) return 0;
    const Jet found = jet({vortex.x, vortex.y, 0});
    const auto sign = static_cast<double>(vortex.charge);
    const Plane along_x = Plane(found.re.x, sign * found.im.x) / box_.spacing(0);
    const Plane along_y = Plane(found.re.y, sign * found.im.y) / box_.spacing(1);
    const Plane ratio = (along_x + imaginary_unit * along_y) / (along_x - imaginary_unit * along_y);
    return std::abs(ratio) < 0.95 ? ratio : 0;
  }

 private:
  double cells(int axis, double position) const {
    return (position + box_.length[axis] / 2) / box_.spacing(axis);
  }

  std::span<const Complex> psi_;
  Box box_;
  double coupling_;
  double cell_ = 0;
  double peak_ = 0;
  Vector periods_{};
};

// The product of all edits, as a function of position.
class Factor {
 public:
  Factor(const Edits& edits, const Survey& survey) : survey_(survey), periods_(survey.periods()) {
    const auto core = [&](const auto& local) { return edits.core ? *edits.core : local(); };
    const bool phase_only = edits.core == 0.0;
    const auto erase = [&](const Vortex& vortex) {
      const CoreProfile* shape = profile(vortex.charge);
      const double fitted = phase_only ? 0 : survey.fitted_core(vortex, *shape);
      straight_.push_back({vortex, shape, fitted, true, phase_only ? 0 : survey.ellipticity(vortex)});
      return fitted;
    };
    const auto imprint = [&](const Vortex& vortex, double width) {
      straight_.push_back({vortex, profile(vortex.charge), width});
    };
    for (const Vortex& vortex : edits.erased) erase(vortex);
    for (const Vortex& vortex : edits.flipped)
      imprint({vortex.x, vortex.y, -vortex.charge}, edits.core.value_or(erase(vortex)));
    const auto unpinned = [&](double width, int dims) {
      for (int axis = 0; axis < dims && !edits.is_guess; ++axis)
        survey.require_unpinned("vortex", axis, most_vortex_spacing * width);
      return width;
    };
    for (const Vortex& vortex : edits.imprinted)
      imprint(vortex, core([&] { return unpinned(survey.new_core(vortex), 2); }));
    for (const Ring& ring : edits.rings) {
      rings_.push_back(
          {ring, profile(ring.charge), core([&] {
             return unpinned(
                 survey.healing_length(survey.circle_density(ring.centre, ring.radius, ring.axis)), 3);
           })});
    }
    for (const Soliton& soliton : edits.solitons) {
      solitons_.emplace_back(
          soliton, core([&] {
            const double width = survey.healing_length(survey.plane_peak(soliton.axis, soliton.position));
            if (edits.is_guess) return width;
            survey.require_unpinned("soliton", soliton.axis,
                                    most_soliton_spacing * width / std::sqrt(1 - square(soliton.speed)));
            return width;
          }));
    }

    Index charge = 0;
    for (const Straight& line : straight_) charge += line.removes ? -line.vortex.charge : line.vortex.charge;
    fits_ = charge == 0 || periods_.x == 0 || periods_.y == 0;
    if (!fits_) periods_.x = periods_.y = 0;
    // What is left of the phase's jump across a periodic edge is constant. The least uniform flow takes it
    // up.
    for (int axis = 0; axis < 3; ++axis) {
      if (periods_[axis] == 0) continue;
      Vector edge{0.1234 * periods_.x, 0.2345 * periods_.y, 0};  // on no likely core
      edge[axis] = periods_[axis] / 2;
      const Plane end = in_plane(edge) * across_solitons(edge);
      edge[axis] = -periods_[axis] / 2;
      flow_[axis] = std::arg(in_plane(edge) * across_solitons(edge) * std::conj(end)) / periods_[axis];
    }
  }

  bool fits() const { return fits_; }

  Plane in_plane(const Vector& r) const {
    Plane product = 1;
    for (const Straight& line : straight_) {
      const Plane z(r.x - line.vortex.x, r.y - line.vortex.y);
      const Plane near =
          periods_.x + periods_.y > 0 ? Plane(survey_.offset(0, z.real()), survey_.offset(1, z.imag())) : z;
      Plane phase = vortex_phase(z, periods_.x, periods_.y);
      double size = 1;
      if (line.core > 0) {
        // An elliptical core is divided out with its own shape, which fades to a round one.
        const double fade = line.removes ? std::exp(-std::norm(near) / square(2 * line.core)) : 0;
        const Plane distortion = 1.0 + fade * line.ellipticity * square(std::conj(unit(near)));
        phase *= unit(distortion);
        size = (*line.profile)(std::sqrt(std::norm(near * distortion)) / line.core);
      }
      product *= line.removes ? power(phase, -line.vortex.charge) / std::max(size, 1e-12)
                              : power(phase, line.vortex.charge) * size;
    }
    return product;
  }

  Plane rest(const Vector& r) const {
    Plane product = across_solitons(r);
    if (flow_ != Vector{}) product *= std::polar(1.0, dot(flow_, r));
    // A ring is a vortex and its mirror image in each plane through its axis.
    for (const auto& [ring, shape, core] : rings_) {
      Vector d{};
      for (int axis = 0; axis < 3; ++axis) d[axis] = survey_.offset(axis, r[axis] - ring.centre[axis]);
      const Plane w(std::sqrt(square(d[(ring.axis + 1) % 3]) + square(d[(ring.axis + 2) % 3])), d[ring.axis]);
      const double period = survey_.periods()[ring.axis];
      product *= power(
          vortex_phase(w + ring.radius, 0, period) * std::conj(vortex_phase(w - ring.radius, 0, period)),
          ring.charge);
      if (core == 0) continue;
      for (const double side : {-ring.radius, ring.radius})
        product *= (*shape)(std::sqrt(std::norm(w + side)) / core);
    }
    return product;
  }

 private:
  struct Straight {
    Vortex vortex;
    const CoreProfile* profile;
    double core;
    bool removes = false;
    Plane ellipticity;
  };
  struct Round {
    Ring ring;
    const CoreProfile* profile;
    double core;
  };

  const CoreProfile* profile(Index charge) {
    return &profiles_.try_emplace(std::abs(charge), charge).first->second;
  }

  // i v + sqrt(1 - v^2) tanh(sqrt(1 - v^2) x/xi), with its nearest images along a periodic axis
  Plane across_solitons(const Vector& r) const {
    Plane product = 1;
    for (const auto& [soliton, core] : solitons_) {
      const double depth = std::sqrt(1 - square(soliton.speed));
      const double period = survey_.periods()[soliton.axis];
      for (int image = period > 0 ? -1 : 0; image <= (period > 0 ? 1 : 0); ++image) {
        const double x = r[soliton.axis] - soliton.position + image * period;
        product *=
            Plane(depth * (core > 0 ? std::tanh(depth * x / core) : std::copysign(1.0, x)), soliton.speed);
      }
    }
    return product;
  }

  const Survey& survey_;
  Vector periods_;
  Vector flow_{};
  bool fits_;
  std::map<Index, CoreProfile> profiles_;
  std::vector<Straight> straight_;
  std::vector<Round> rings_;
  std::vector<std::pair<Soliton, double>> solitons_;
};

// Close to a zero the quotient is 0/0. Those points take the mean of their neighbours.
void heal(const Vortex& vortex, std::span<Complex> psi, const Box& box) {
  const double radius =
      std::abs(vortex.charge) == 1 ? 0.2 : 0.6 * static_cast<double>(std::abs(vortex.charge));
  const double x = (vortex.x + box.length.x / 2) / box.spacing(0);
  const double y = (vortex.y + box.length.y / 2) / box.spacing(1);
  const auto at = [&](Index i, Index j) -> Complex& {
    return psi[wrapped(j, box.points.y) * box.points.x + wrapped(i, box.points.x)];
  };
  for (int sweep = 0; sweep < 1 + 40 * square(radius); ++sweep) {
    for (Index j = std::lround(y - radius); j <= std::lround(y + radius); ++j) {
      for (Index i = std::lround(x - radius); i <= std::lround(x + radius); ++i) {
        if (std::hypot(static_cast<double>(i) - x, static_cast<double>(j) - y) > radius) continue;
        at(i, j) =
            sweep == 0 ? Complex{} : (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1)) * 0.25;
      }
    }
  }
}

}  // namespace

bool apply(const Edits& edits, std::span<Complex> psi, const Box& box, double coupling) {
  const Survey survey(psi, box, coupling);
  const Factor factor(edits, survey);
#pragma omp parallel for schedule(static) if (box.size() > 8192)
  for (Index y = 0; y < box.points.y; ++y) {
    std::vector<Plane> row(box.points.x);
    for (Index z = 0; z < box.points.z; ++z) {
      Complex* values = psi.data() + (z * box.points.y + y) * box.points.x;
      for (Index x = 0; x < box.points.x; ++x) {
        const Vector r = box.position({x, y, z});
        if (z == 0) row[x] = factor.in_plane(r);
        const Plane value = row[x] * factor.rest(r);
        values[x] = values[x] * Complex{value.real(), value.imag()};
      }
    }
  }
  if (edits.core != 0.0) {
    for (const Vortex& vortex : edits.erased) heal(vortex, psi, box);
  }
  return factor.fits();
}

}  // namespace coldfield::vortex
