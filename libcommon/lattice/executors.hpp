// The three ways to run steps. On one device, all launch shapes give the same bits.
#pragma once

#include <optional>

#include "lattice/fields.hpp"
#include "lattice/launch.hpp"

namespace coldfield::lattice {

// In place, as a wavefront through bands of planes.
template <class Real, int Dims>
void step_on_cpu(const Steps<Real>& steps, const Fields<Real>& fields, const Launch& launch);

#if COLDFIELD_CUDA
// How many blocks share a lattice that stays on the chip, or nothing if it does not fit.
template <class Real, int Dims>
std::optional<int> resident_blocks(const Geometry& geometry, Index members, const Launch& launch);

// In place. The fields stay in registers over all the steps.
template <class Real, int Dims>
void step_resident(const Steps<Real>& steps, const Fields<Real>& fields, int blocks);

// Tiles of a plane, each marched through a stretch of planes by one block.
struct Tiling {
  int width;  // without the halo
  int rows;
  int planes;
};

template <class Real, int Dims>
Tiling choose_tiling(const Geometry& geometry, Index members, const Launch& launch);

// One pass over memory a step, from `fields` to `spare`. It swaps the two after each.
template <class Real, int Dims>
void step_streaming(const Steps<Real>& steps, Fields<Real>& fields, Fields<Real>& spare,
                    const Tiling& tiling);
#endif

}  // namespace coldfield::lattice
