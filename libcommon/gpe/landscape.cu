#include "gpe/landscape.hpp"

#include "device/reduce.hpp"

namespace coldfield::gpe {
namespace {

struct Maxima {
  Triple<Maximum> of_axis;
  Maximum other;

  COLDFIELD_HD Maxima& operator+=(const Maxima& more) {
    for (int axis = 0; axis < 3; ++axis) of_axis[axis] += more.of_axis[axis];
    other += more.other;
    return *this;
  }
};

template <class Kernel>
Maxima over_all_members(const Operators& operators, const Kernel& kernel) {
  Maxima all;
  for (const Maxima& member : member_totals(operators.device(), operators.shape(), kernel)) all += member;
  return all;
}

struct Depths {
  const double* potential;
  Triple<Index> points;

  COLDFIELD_HD Maxima operator()(const Point& point) const {
    Maxima depths{.other = {-potential[point.index]}};
    for (int axis = 0; axis < 3; ++axis) {
      if (point.at[axis] == 0 || point.at[axis] == points[axis] - 1) depths.of_axis[axis] = depths.other;
    }
    return depths;
  }
};

struct Differences {
  const double* potential;
  Shape shape;
  double reach;

  COLDFIELD_HD Maxima operator()(const Point& point) const {
    Maxima found{{{0}, {0}, {0}}, {0}};
    const double here = potential[point.index];
    for (int axis = 0; axis < 3; ++axis) {
      if (here > reach || point.at[axis] == 0 || point.at[axis] == shape.points[axis] - 1) continue;
      const double down = potential[point.index - shape.stride(axis)] - here;
      const double up = potential[point.index + shape.stride(axis)] - here;
      found.of_axis.x += {fmax(fabs(down), fabs(up))};
      found.other += {fabs(down + up)};
    }
    return found;
  }
};

}  // namespace

Minima potential_minima(Operators& operators, double time) {
  const auto [faces, overall] =
      over_all_members(operators, Depths{operators.potential().at(time).data(), operators.box().points});
  return {-overall.value, {-faces.x.value, -faces.y.value, -faces.z.value}};
}

Steepness potential_steepness(Operators& operators, const Observables& state) {
  const double reach = state.effective_potential + 10 * state.energy_scale;
  const Maxima found = over_all_members(
      operators, Differences{operators.potential().at(state.time).data(), operators.shape(), reach});
  return {found.of_axis.x.value, found.other.value};
}

}  // namespace coldfield::gpe
