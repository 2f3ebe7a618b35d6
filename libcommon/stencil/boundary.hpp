#pragma once

#include <cstdint>
#include <string>

#include "core/shape.hpp"

namespace coldfield::stencil {

// What a stencil does where it would reach past a face.
enum class Edge : std::uint8_t {
  one_sided,  // shifts inwards and keeps its order
  reduced,    // steps its order down, to 2 at the face
  periodic,
  even_cell,  // the mirror lies half a spacing outside the last point: f(-1 - k) = f(k)
  odd_cell,
  even_vertex,  // the mirror lies on the last point: f(-k) = f(k)
  odd_vertex,
};

// Whether nothing is known beyond the face.
constexpr bool is_open(Edge edge) { return edge == Edge::one_sided || edge == Edge::reduced; }

struct Faces {
  Edge low = Edge::one_sided;
  Edge high = Edge::one_sided;
};

using Boundary = Triple<Faces>;

// Reads "periodic" or "even-cell:one-sided,periodic": one entry for all axes or one for each, and in an
// entry one name for both faces or LOW:HIGH.
Boundary parse_boundary(const std::string& text, int dims);

}  // namespace coldfield::stencil
