#include "stencil/rule.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stencil/weights.hpp"

namespace coldfield::stencil {
namespace {

// The offsets that a point may use. Only an open face limits them.
struct Reach {
  int first = -max_taps;
  int last = max_taps;

  bool holds(int from, int to) const { return from >= first && to <= last; }
};

// A row of -D^T D / 4^r. D has only the differences that fit, so the matrix stays negative semidefinite.
Stencil dissipation(int radius, const Reach& reach) {
  const std::vector<double> difference = derivative_weights(radius, 0, radius).weights;
  Stencil stencil{std::max(-radius, reach.first), {}};
  stencil.weights.resize(std::min(radius, reach.last) - stencil.first + 1);
  for (int start = -radius; start <= 0; ++start) {
    if (!reach.holds(start, start + radius)) continue;
    for (int k = 0; k <= radius; ++k) {
      stencil.weights[start + k - stencil.first] -=
          std::ldexp(difference[-start] * difference[k], -2 * radius);
    }
  }
  return stencil;
}

Stencil derivative(const Rule& rule, const Reach& reach) {
  const int degree = rule.formula == Formula::second ? 2 : 1;
  const int lean = rule.formula == Formula::lean_up ? 1 : rule.formula == Formula::lean_down ? -1 : 0;
  for (int radius = rule.radius;; --radius) {
    if (reach.holds(lean - radius, lean + radius))
      return derivative_weights(degree, lean - radius, lean + radius);
    const bool low = lean - radius < reach.first;
    if (radius > 1 && (low ? rule.faces.low : rule.faces.high) == Edge::reduced) continue;
    // Off centre, a second derivative needs one more point for the same order.
    const int span = 2 * radius + degree - 1;
    const int first = low ? reach.first : reach.last - span;
    return derivative_weights(degree, first, first + span);
  }
}

Stencil stencil_within(const Rule& rule, const Reach& reach) {
  return rule.formula == Formula::dissipation ? dissipation(rule.radius, reach) : derivative(rule, reach);
}

// The row of point i, with the weights beyond a mirror moved onto their images.
Row folded(const Stencil& stencil, const Faces& faces, int i, int points, double scale) {
  std::map<int, double> weights;
  for (int offset = stencil.first; offset <= stencil.last(); ++offset) {
    int j = i + offset;
    double weight = stencil.weights[offset - stencil.first];
    if ((j < 0 || j >= points) && faces.low != Edge::periodic) {
      const Edge mirror = j < 0 ? faces.low : faces.high;
      const int gap = mirror == Edge::even_cell || mirror == Edge::odd_cell ? 1 : 0;
      j = j < 0 ? -gap - j : 2 * (points - 1) + gap - j;
      if (mirror == Edge::odd_cell || mirror == Edge::odd_vertex) weight = -weight;
    }
    weights[j - i] += weight;
  }
  Row row{.offset = weights.begin()->first};
  for (const auto& entry : weights) row.weight[row.taps++] = scale * entry.second;
  return row;
}

}  // namespace

int Rule::least_points() const {
  const auto widens = [&](Edge edge) { return edge == Edge::one_sided || (is_open(edge) && radius == 1); };
  return 2 * radius + (formula == Formula::second && (widens(faces.low) || widens(faces.high)) ? 2 : 1);
}

std::vector<Row> Rule::rows(int points, double scale) const {
  const Stencil interior = stencil_within(*this, {});
  std::vector<Row> rows{folded(interior, faces, -interior.first, points, scale)};
  const auto add = [&](int i) {
    Reach reach;
    if (is_open(faces.low)) reach.first = -i;
    if (is_open(faces.high)) reach.last = points - 1 - i;
    rows.push_back(folded(stencil_within(*this, reach), faces, i, points, scale));
  };
  for (int i = 0; i < -interior.first; ++i) add(i);
  for (int i = points - interior.last(); i < points; ++i) add(i);
  return rows;
}

}  // namespace coldfield::stencil
