// The two-loop recursion runs on inner products alone, so an evaluation adds two passes over the history:
// one takes the new gradient's products, and one builds the next trial point.
#include <cmath>

#include "core/error.hpp"
#include "device/graph.hpp"
#include "device/reduce.hpp"
#include "optimize/lbfgs.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): shared with device code
namespace coldfield::optimize {
namespace {

constexpr int memory = 6;
constexpr int cpu_width = 256;
constexpr int tolerance_span = 10;
constexpr int max_backtracks = 8;
constexpr double sufficient_decrease = 1e-4;
static_assert(work_arrays == 2 * memory + 5);

// Products of the new gradient g with the stored steps s and gradient changes y, and among g, the direction d
// and the newest change.
enum Product { s_g = 0, y_g = memory, g_g = 2 * memory, d_g, change_g, change_change, product_count };
using Products = Sums<product_count>;

// The next trial point is x + step d. After a move, d = g_weight g + sum(s_weight s + y_weight y).
struct Order {
  bool move = false;
  int slot = -1;  // where the finished step is stored, if anywhere
  double finished_step = 0;
  double step = 0;
  double g_weight = 0;
  double s_weight[memory]{};
  double y_weight[memory]{};
};

struct Search {
  Order order;
  Index evaluations = 0;
  Index points = 0;  // accepted ones
  bool done = false;
  double loss = 0;
  double slope = 0;  // d.g at x
  double scale = 0;  // of the first guess of the inverse Hessian
  int backtracks = 0;
  int stored = 0;
  int newest = memory - 1;
  double sg[memory]{};
  double yg[memory]{};
  double sy[memory][memory]{};  // s_i.y_j, where i is no newer than j
  double yy[memory][memory]{};

  COLDFIELD_HD int slot_of(int age) const { return (newest - age + memory) % memory; }

  // Takes in the finished step. One of negative curvature is dropped, and the next one is bolder.
  COLDFIELD_HD void learn(const Products& dot) {
    const double curvature = order.step * (dot[d_g] - slope);
    const bool keep = points > 0 && curvature > 0 && dot[change_change] > 0;
    const int slot = (newest + 1) % memory;
    for (int i = 0; i < memory; ++i) {
      if (keep) {
        sy[i][slot] = dot[s_g + i] - sg[i];
        yy[i][slot] = yy[slot][i] = dot[y_g + i] - yg[i];
      }
      sg[i] = dot[s_g + i];
      yg[i] = dot[y_g + i];
    }
    order.finished_step = order.step;
    order.slot = keep ? slot : -1;
    if (!keep) {
      if (points > 0) scale *= 2;
      stored = 0;
      return;
    }
    newest = slot;
    stored += stored < memory ? 1 : 0;
    sy[slot][slot] = curvature;
    yy[slot][slot] = dot[change_change];
    sg[slot] = order.step * dot[d_g];
    yg[slot] = dot[change_g];
    scale = curvature / dot[change_change];
  }

  COLDFIELD_HD void choose_direction(double gradient_squared) {
    double alpha[memory]{};
    for (int age = 0; age < stored; ++age) {
      const int i = slot_of(age);
      double s_q = sg[i];
      for (int newer = 0; newer < age; ++newer) s_q -= alpha[slot_of(newer)] * sy[i][slot_of(newer)];
      alpha[i] = s_q / sy[i][i];
    }
    order.g_weight = -scale;
    for (int i = 0; i < memory; ++i) {
      order.y_weight[i] = scale * alpha[i];
      order.s_weight[i] = 0;
    }
    slope = -scale * gradient_squared;
    for (int age = stored - 1; age >= 0; --age) {
      const int i = slot_of(age);
      double y_d = -scale * yg[i];
      for (int j = 0; j < memory; ++j) y_d += order.y_weight[j] * yy[i][j] + order.s_weight[j] * sy[j][i];
      order.s_weight[i] = -alpha[i] - y_d / sy[i][i];
      slope += order.s_weight[i] * sg[i] + order.y_weight[i] * yg[i];
    }
    order.step = 1;
  }

  // To the minimum of the parabola through both losses, within a tenth to a half of the step.
  COLDFIELD_HD void backtrack(double trial_loss) {
    const double share = -0.5 * slope * order.step / (trial_loss - loss - slope * order.step);
    order.step *= share > 0.1 ? fmin(share, 0.5) : 0.1;
    done = ++backtracks > max_backtracks;
  }
};

struct Decide {
  Search* state;
  const double* trial_loss;
  const Products* products;
  double* losses;
  double first_length;
  double tolerance;

  COLDFIELD_HD void operator()(Index) const {
    Search& search = *state;
    search.order.move = false;
    if (search.done) return;
    ++search.evaluations;
    const double loss = *trial_loss;
    const Products dot = *products;
    const bool lower = loss < search.loss + sufficient_decrease * search.order.step * search.slope;
    if (search.points > 0 && !(lower && dot[g_g] * 0 == 0)) return search.backtrack(loss);

    if (search.points == 0) search.scale = dot[g_g] > 0 ? first_length / sqrt(dot[g_g]) : 0;
    search.learn(dot);
    search.choose_direction(dot[g_g]);
    if (!(search.slope < 0)) {
      search.stored = 0;
      search.choose_direction(dot[g_g]);
    }
    search.order.move = true;
    search.backtracks = 0;
    search.loss = losses[search.points] = loss;
    const Index earlier = search.points++ - tolerance_span;
    search.done = !(search.slope < 0) || (earlier >= 0 && losses[earlier] - loss <= tolerance * fabs(loss));
  }
};

template <class Real>
struct Arrays {
  Real* work;
  Index stride;

  COLDFIELD_HD Real* s(int slot) const { return work + slot * stride; }
  COLDFIELD_HD Real* y(int slot) const { return s(memory + slot); }
  COLDFIELD_HD Real* trial() const { return y(memory); }
  COLDFIELD_HD Real* trial_gradient() const { return y(memory + 1); }
  COLDFIELD_HD Real* gradient() const { return y(memory + 2); }
  COLDFIELD_HD Real* direction() const { return y(memory + 3); }
  COLDFIELD_HD Real* x() const { return y(memory + 4); }
};

template <class Real>
struct TakeProducts {
  Arrays<Real> arrays;

  COLDFIELD_HD Products operator()(Index i) const {
    const double g = arrays.trial_gradient()[i];
    const double change = g - arrays.gradient()[i];
    Products dot;
    for (int slot = 0; slot < memory; ++slot) {
      dot[s_g + slot] = g * arrays.s(slot)[i];
      dot[y_g + slot] = g * arrays.y(slot)[i];
    }
    dot[g_g] = g * g;
    dot[d_g] = g * arrays.direction()[i];
    dot[change_g] = change * g;
    dot[change_change] = change * change;
    return dot;
  }
};

// Handles `Width` neighbours: one on the GPU, and on the CPU enough for loops that vectorise between the
// branches.
template <class Real, int Width>
struct Advance {
  Arrays<Real> arrays;
  const Search* search;

  COLDFIELD_HD void operator()(Index block) const {
    const Order& order = search->order;
    const Arrays<Real> at{arrays.work + block * Width, arrays.stride};
    const auto each = [](const auto& step) {
      for (int i = 0; i < Width; ++i) step(i);
    };
    Real direction[Width];
    each([&](int i) { direction[i] = at.direction()[i]; });
    if (order.move) {
      if (const int slot = order.slot; slot >= 0) {
        each([&, step = static_cast<Real>(order.finished_step)](int i) {
          at.s(slot)[i] = step * direction[i];
        });
        each([&](int i) { at.y(slot)[i] = at.trial_gradient()[i] - at.gradient()[i]; });
      }
      each([&](int i) { direction[i] = static_cast<Real>(order.g_weight) * at.trial_gradient()[i]; });
      for (int slot = 0; slot < memory; ++slot) {
        const auto s_weight = static_cast<Real>(order.s_weight[slot]);
        const auto y_weight = static_cast<Real>(order.y_weight[slot]);
        each([&](int i) { direction[i] += s_weight * at.s(slot)[i] + y_weight * at.y(slot)[i]; });
      }
      each([&](int i) { at.direction()[i] = direction[i]; });
      each([&](int i) { at.gradient()[i] = at.trial_gradient()[i]; });
      each([&](int i) { at.x()[i] = at.trial()[i]; });
    }
    each([&, step = static_cast<Real>(order.step)](int i) {
      at.trial()[i] = at.x()[i] + step * direction[i];
    });
  }
};

}  // namespace

template <class Real>
Outcome minimize(const Objective<Real>& objective, Buffer<Real>& x, const Settings& settings) {
  const Device device = x.device();
  const Index size = x.size();
  // The gap keeps the arrays from competing for one cache set.
  const Index stride = ceil_div(size, cpu_width) * cpu_width + 32;
  Buffer<Real> work(device, work_arrays * stride);
  work.zero();
  const Arrays<Real> arrays{work.data(), stride};
  copy_bytes(arrays.trial(), device, x.data(), device, x.bytes());

  Search search;
  Buffer<Search> state(device, std::span<const Search>(&search, 1));
  Buffer<double> loss(device, 1);
  Buffer<double> losses(device, settings.max_evaluations);
  Buffer<Products> products(device, 1);
  losses.zero();
  const Decide decide{state.data(),
                      loss.data(),
                      products.data(),
                      losses.data(),
                      settings.first_step * std::sqrt(static_cast<double>(size)),
                      settings.tolerance};
  Replayed evaluation;
  const Index between_looks = device == Device::gpu ? 25 : 1;
  for (Index count = 1; count <= settings.max_evaluations && !search.done; ++count) {
    evaluation.run(device, [&] {
      objective(arrays.trial(), loss.data(), arrays.trial_gradient());
      reduce_groups(device, 1, size, TakeProducts<Real>{arrays}, products.data());
      for_each(device, 1, decide);
      if (device == Device::gpu) {
        for_each(device, size, Advance<Real, 1>{arrays, state.data()});
      } else {
#pragma omp parallel for schedule(static) if (size > 8192)
        for (Index block = 0; block < ceil_div(size, cpu_width); ++block)
          Advance<Real, cpu_width>{arrays, state.data()}(block);
      }
    });
    if (count % between_looks != 0 && count < settings.max_evaluations) continue;
    state.download(&search);
    if (!std::isfinite(search.loss)) fail("the loss is not finite at the start; scale the input");
    if (settings.report) settings.report(search.evaluations, search.loss);
  }
  copy_bytes(x.data(), device, arrays.x(), device, x.bytes());
  Outcome outcome{losses.to_vector(), search.evaluations, search.done};
  outcome.losses.resize(search.points);
  return outcome;
}

template Outcome minimize(const Objective<float>&, Buffer<float>&, const Settings&);
template Outcome minimize(const Objective<double>&, Buffer<double>&, const Settings&);

}  // namespace coldfield::optimize
// NOLINTEND(*-avoid-c-arrays)
