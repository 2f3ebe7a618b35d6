// Finite-difference operators on uniform meshes of one to three dimensions, each one pass over memory.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/grid.hpp"
#include "device/buffer.hpp"
#include "stencil/pass.hpp"
#include "stencil/rule.hpp"

namespace coldfield::stencil {

struct Mesh {
  static constexpr Index max_axis_points = Index{1} << 29;

  int dims = 0;
  Triple<Index> points{1, 1, 1};
  Triple<double> spacing{1, 1, 1};
  bool is_complex = false;  // the arrays hold pairs of doubles

  static Mesh of(const Box& box);
  Index size() const { return points.x * points.y * points.z; }
  Index doubles() const { return is_complex ? 2 * size() : size(); }
};

enum class Kind : std::uint8_t {
  partial,
  gradient,
  hessian,
  laplacian,
  divergence,
  curl,
  advection,
  dissipation
};

struct Operation {
  Kind kind = Kind::partial;
  std::vector<int> axes;  // of a partial derivative: one or two

  // Reads "dx", "dxy", "laplacian", ...
  static Operation named(const std::string& name);
  bool takes_vector() const { return kind == Kind::divergence || kind == Kind::curl; }
  // The power of 1/length in its weights.
  int degree() const;
};

struct Scheme {
  int order = 4;  // 2, 4, 6 or 8
  int dissipation_radius = 3;
  double dissipation_strength = 1;
};

class Operator {
 public:
  // `boundaries` has one entry for all components of the input, or one for each.
  Operator(Device device, const Mesh& mesh, const Operation& operation, const Scheme& scheme,
           std::vector<Boundary> boundaries = {Boundary{}});

  // The components of the result, such as "x" or "xy". A scalar has one, with an empty name.
  const std::vector<std::string>& components() const { return components_; }

  // The inputs are a scalar, a vector's components, or for advection the field and then beta's components.
  // All arrays are on the operator's device, and no output may overlap an input.
  void apply(const std::vector<const double*>& inputs, const std::vector<double*>& outputs) const;

 private:
  struct Binding {
    int output;
    int axis;
    int input;
  };

  void add_output(const std::string& name);
  void add_term(Formula formula, int axis, int input = 0, double factor = 1);
  void add_partial(const std::string& name, const std::vector<int>& axes);
  void add_curl();

  Device device_;
  Mesh mesh_;
  Kind kind_;
  std::vector<Boundary> boundaries_;
  Pass pass_;  // without its arrays
  std::vector<Binding> bindings_;
  std::vector<Buffer<Row>> rows_;
  std::vector<std::string> components_;
};

}  // namespace coldfield::stencil
