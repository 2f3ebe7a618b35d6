#pragma once

#include "core/portable.hpp"

namespace coldfield {

// Several sums that one reduction takes together.
template <int Count>
struct Sums {
  double value[Count]{};  // NOLINT(*-avoid-c-arrays): shared with device code

  COLDFIELD_HD double& operator[](int i) { return value[i]; }
  COLDFIELD_HD double operator[](int i) const { return value[i]; }
  COLDFIELD_HD Sums& operator+=(const Sums& other) {
    for (int i = 0; i < Count; ++i) value[i] += other.value[i];
    return *this;
  }
};

// Reduces to the greatest value.
struct Maximum {
  double value = -1.7976931348623157e308;

  COLDFIELD_HD Maximum& operator+=(const Maximum& other) {
    value = other.value > value ? other.value : value;
    return *this;
  }
};

}  // namespace coldfield
