// Puts vortices, rings and dark solitons into a state on the host, and takes vortices out. Kernel units.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vortex/finder.hpp"

namespace coldfield::vortex {

// A positive one travels along its axis.
struct Ring {
  double radius;
  Vector centre;
  int axis;
  Index charge;
};

struct Soliton {
  double position;
  int axis;
  double speed;  // as a share of the speed of sound
};

struct Edits {
  std::vector<Vortex> imprinted;  // straight along z in 3D
  std::vector<Vortex> erased;     // these two as find_vortices gives them
  std::vector<Vortex> flipped;
  std::vector<Ring> rings;
  std::vector<Soliton> solitons;
  // The healing length of the new cores. With 0, only the phase changes. By default it is the local one.
  std::optional<double> core;
  // A default core that the grid would pin is refused, unless the state is only a guess whose density will
  // change.
  bool is_guess = false;
};

// The norm changes. It returns false if the cloud fills a periodic plane, and the change has a net charge:
// no phase can then be smooth across the edges.
bool apply(const Edits& edits, std::span<Complex> psi, const Box& box, double coupling);

}  // namespace coldfield::vortex
