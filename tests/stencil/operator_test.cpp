#include "stencil/operator.hpp"

#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "stencil/weights.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace coldfield::stencil {
namespace {

using Field = std::vector<double>;
using Fields = std::vector<Field>;
using Place = Triple<double>;
using Degrees = Triple<int>;
// A derivative of a component at a place.
using Exact = std::function<double(int, const Degrees&, const Place&)>;

const std::vector<std::string> derivative_names{"dx",      "dy",        "dz",         "dxx",  "dyy",
                                                "dzz",     "dxy",       "dxz",        "dyz",  "gradient",
                                                "hessian", "laplacian", "divergence", "curl", "advection"};

Fields evaluate(Device device, const Mesh& mesh, const std::string& name, const Scheme& scheme,
                const std::vector<Boundary>& boundaries, const Fields& fields) {
  const Operator op(device, mesh, Operation::named(name), scheme, boundaries);
  std::vector<Buffer<double>> buffers;
  std::vector<const double*> inputs;
  std::vector<double*> outputs;
  for (const Field& field : fields) inputs.push_back(buffers.emplace_back(device, field).data());
  Fields results(op.components().size(), Field(mesh.doubles(), NAN));
  for (const Field& poison : results) outputs.push_back(buffers.emplace_back(device, poison).data());
  op.apply(inputs, outputs);
  for (std::size_t k = 0; k < results.size(); ++k) results[k] = buffers[fields.size() + k].to_vector();
  return results;
}

Field sample(const Mesh& mesh, const Place& origin, const std::function<double(const Place&)>& function) {
  Field field(mesh.size());
  for (Index i = 0; i < mesh.size(); ++i) {
    Place place = origin;
    for (int a = 0; a < 3; ++a)
      place[a] += static_cast<double>(Shape{mesh.points}.point(i).at[a]) * mesh.spacing[a];
    field[i] = function(place);
  }
  return field;
}

Fields noise(int count, Index size, unsigned seed = 1) {
  std::mt19937 engine(seed);
  Fields fields(count, Field(size));
  for (Field& field : fields) {
    for (double& value : field) value = std::uniform_real_distribution(-1.0, 1.0)(engine);
  }
  return fields;
}

// Infinite if either has a NaN.
double distance(const Field& a, const Field& b) {
  double greatest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    greatest = std::isnan(a[i] - b[i]) ? INFINITY : std::max(greatest, std::abs(a[i] - b[i]));
  }
  return greatest;
}

double dot(const Field& a, const Field& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

double beta(int axis, const Place& p) { return std::sin(5 * p.x + 4 * p.y + 3 * p.z + 2 * axis); }

// Component k of the operator, from its definition.
double expected(const std::string& name, int k, const Exact& exact, const Place& p) {
  const auto d = [&](int component, const std::vector<int>& axes) {
    Degrees degrees{};
    for (const int axis : axes) ++degrees[axis];
    return exact(component, degrees, p);
  };
  if (name == "gradient") return d(0, {k});
  if (name == "hessian") return d(0, {"000112"[k] - '0', "012122"[k] - '0'});
  if (name == "laplacian") return d(0, {0, 0}) + d(0, {1, 1}) + d(0, {2, 2});
  if (name == "divergence") return d(0, {0}) + d(1, {1}) + d(2, {2});
  if (name == "curl") return d((k + 2) % 3, {(k + 1) % 3}) - d((k + 1) % 3, {(k + 2) % 3});
  if (name == "advection") return beta(0, p) * d(0, {0}) + beta(1, p) * d(0, {1}) + beta(2, p) * d(0, {2});
  return d(0, Operation::named(name).axes);
}

double greatest_error(Device device, const Mesh& mesh, const Place& origin, const std::string& name,
                      int order, const Boundary& boundary, const Exact& exact) {
  Fields inputs;
  for (int c = 0; c < (Operation::named(name).takes_vector() ? 3 : 1); ++c) {
    inputs.push_back(sample(mesh, origin, [&](const Place& p) { return exact(c, {}, p); }));
  }
  for (int axis = 0; axis < 3 && name == "advection"; ++axis) {
    inputs.push_back(sample(mesh, origin, [&](const Place& p) { return beta(axis, p); }));
  }
  double error = 0;
  int k = 0;
  for (const Field& result : evaluate(device, mesh, name, {order}, {boundary}, inputs)) {
    error = std::max(
        error,
        distance(result, sample(mesh, origin, [&](const Place& p) { return expected(name, k, exact, p); })));
    ++k;
  }
  return error;
}

// A product of one polynomial an axis, with all powers up to `degree`.
Exact polynomial(int degree) {
  return [degree](int component, const Degrees& degrees, const Place& p) {
    double product = 1 + component;
    for (int a = 0; a < 3; ++a) {
      for (int k = 0; k < degrees[a]; ++k) product *= degree - k;
      product *= std::pow(p[a] + 0.1 * (a + component), degree - degrees[a]);
    }
    return product;
  };
}

TEST(StencilWeights, MatchTheTextbookRows) {
  EXPECT_EQ(derivative_weights(1, -2, 2).weights, (Field{1.0 / 12, -2.0 / 3, 0, 2.0 / 3, -1.0 / 12}));
  EXPECT_EQ(derivative_weights(2, 0, 3).weights, (Field{2, -5, 4, -1}));
  EXPECT_EQ(derivative_weights(1, -1, 3).weights, (Field{-0.25, -5.0 / 6, 1.5, -0.5, 1.0 / 12}));
  EXPECT_EQ(derivative_weights(2, -4, 4).weights[4], -205.0 / 72);
  EXPECT_EQ(derivative_weights(5, 0, 5).weights, (Field{-1, 5, -10, 10, -5, 1}));
}

DEVICE_SUITE(Stencils);

TEST_P(Stencils, AreExactOnPolynomialsUpToTheEdges) {
  const Mesh mesh{3, {13, 10, 11}, {0.09, 0.11, 0.1}};
  for (const int order : {2, 4, 6, 8}) {
    for (const std::string& name : derivative_names) {
      const auto error = [&](const char* boundary, int degree) {
        return greatest_error(device(), mesh, {-0.6, -0.5, -0.7}, name, order, parse_boundary(boundary, 3),
                              polynomial(degree));
      };
      EXPECT_LT(error("one-sided", order), 1e-10) << name << order;
      EXPECT_LT(error("reduced", 2), 1e-10) << name << order;
      EXPECT_GT(error("one-sided", order + 2), 1e-9) << name << order;
    }
  }
}

// A product of one cosine an axis. Each is even about 0 for a phase of 0, and odd for pi/2.
Exact waves(double wave_number, double phase) {
  return [=](int component, const Degrees& degrees, const Place& p) {
    double product = 1 + 0.5 * component;
    for (int a = 0; a < 3; ++a) {
      for (int k = 0; k < degrees[a]; ++k) product *= wave_number;
      product *= std::cos(wave_number * p[a] + phase + degrees[a] * pi / 2);
    }
    return product;
  };
}

// The unit cube, with its faces where the boundary has them.
double wave_error(Device device, const std::string& name, int order, const std::string& boundary, Index n) {
  const bool cells = boundary.ends_with("cell") || boundary == "periodic";
  const bool open = boundary == "one-sided" || boundary == "reduced";
  Mesh mesh{3};
  Place origin{};
  for (int a = 0; a < 3; ++a) {
    mesh.points[a] = n + (cells ? 0 : 1);
    mesh.spacing[a] = 1 / static_cast<double>(n);
    origin[a] = cells ? mesh.spacing[a] / 2 : 0;
  }
  const Exact exact = open ? waves(pi, 0.8) : waves(2 * pi, boundary.starts_with("odd") ? pi / 2 : 0);
  return greatest_error(device, mesh, origin, name, order, parse_boundary(boundary, 3), exact);
}

TEST_P(Stencils, ConvergeAtTheirOrderWithEachBoundary) {
  for (const std::string boundary :
       {"one-sided", "reduced", "periodic", "even-cell", "odd-cell", "even-vertex", "odd-vertex"}) {
    for (const int order : {2, 4, 6, 8}) {
      for (const std::string& name : derivative_names) {
        if (name.size() <= 3 && name != "dx" && name != "dyy" && name != "dxz")
          continue;  // parts of the others
        const double ratio =
            wave_error(device(), name, order, boundary, 16) / wave_error(device(), name, order, boundary, 24);
        EXPECT_NEAR(std::log(ratio) / std::log(1.5), boundary == "reduced" ? 2 : order, 0.5)
            << name << order << boundary;
      }
    }
  }
}

TEST_P(Stencils, GiveMixedDerivativesAsOneAfterTheOther) {
  const Mesh mesh{3, {35, 23, 12}, {0.9, 1.1, 1.3}};
  for (const char* boundary : {"periodic", "one-sided", "odd-cell:reduced"}) {
    const auto of = [&](const char* name, const Fields& fields) {
      return evaluate(device(), mesh, name, {8}, {parse_boundary(boundary, 3)}, fields);
    };
    const Fields f = noise(1, mesh.size());
    EXPECT_LT(distance(of("dxy", f)[0], of("dx", of("dy", f))[0]), 1e-11) << boundary;
    EXPECT_LT(distance(of("dxz", f)[0], of("dx", of("dz", f))[0]), 1e-11) << boundary;
    EXPECT_LT(distance(of("dyz", f)[0], of("dy", of("dz", f))[0]), 1e-11) << boundary;
  }
}

TEST_P(Stencils, StepTheirOrderDownTowardsAReducedFace) {
  const Mesh mesh{1, {12, 1, 1}, {0.1, 1, 1}};
  for (int degree = 3; degree <= 8; ++degree) {
    const Field f = sample(mesh, {}, [&](const Place& p) { return std::pow(p.x + 1, degree); });
    const Field slope = evaluate(device(), mesh, "dx", {8}, {parse_boundary("reduced", 1)}, {f})[0];
    for (int i = 0; i < 12; ++i) {
      const double error = std::abs(slope[i] - degree * std::pow(0.1 * i + 1, degree - 1));
      EXPECT_EQ(error < 1e-10, degree <= 2 * std::min(i, 11 - i)) << degree << " at " << i;
    }
  }
}

TEST_P(Stencils, GiveNoCurlOfAGradientAndNoDivergenceOfACurl) {
  const Mesh mesh{3, {37, 21, 11}, {0.9, 1.1, 1.3}};
  const Field zero(mesh.size());
  for (const int order : {2, 4, 6, 8}) {
    for (const char* boundary : {"one-sided", "reduced", "periodic"}) {
      const auto of = [&](const char* name, const Fields& fields) {
        return evaluate(device(), mesh, name, {order}, {parse_boundary(boundary, 3)}, fields);
      };
      for (const Field& part : of("curl", of("gradient", noise(1, mesh.size()))))
        EXPECT_LT(distance(part, zero), 1e-11);
      EXPECT_LT(distance(of("divergence", of("curl", noise(3, mesh.size())))[0], zero), 1e-11);
    }
  }
}

// Mirrors random data about the low face of an axis, and compares the half with the whole.
double mirror_mismatch(Device device, const std::string& name, const Scheme& scheme, int axis, bool cells) {
  const Mesh half{3, {12, 13, 11}, {0.9, 1.1, 1.3}};
  const Index added = half.points[axis] - (cells ? 0 : 1);
  Mesh whole = half;
  whole.points[axis] += added;
  // The index in the half of a point of the whole, and whether that point is an image.
  const auto source = [&](Index i) {
    Triple<Index> at = Shape{whole.points}.point(i).at;
    const bool image = at[axis] < added;
    at[axis] = image ? half.points[axis] - 1 - at[axis] : at[axis] - added;
    return std::pair{(at.z * half.points.y + at.y) * half.points.x + at.x, image};
  };
  const Fields parts = noise(4, half.size());
  Fields wholes(4, Field(whole.size()));
  std::vector<Boundary> boundaries(4);
  for (int c = 0; c < 4; ++c) {
    const bool odd = c == axis;
    boundaries[c][axis].low =
        cells ? (odd ? Edge::odd_cell : Edge::even_cell) : (odd ? Edge::odd_vertex : Edge::even_vertex);
    for (Index i = 0; i < whole.size(); ++i)
      wholes[c][i] = (odd && source(i).second ? -1 : 1) * parts[c][source(i).first];
  }
  const Fields found = evaluate(device, half, name, scheme, boundaries, parts);
  const Fields wanted = evaluate(device, whole, name, scheme, {Boundary{}}, wholes);
  double mismatch = 0;
  for (std::size_t k = 0; k < found.size(); ++k) {
    Field kept;
    for (Index i = 0; i < whole.size(); ++i) {
      if (!source(i).second) kept.push_back(wanted[k][i]);
    }
    mismatch += distance(found[k], kept);
  }
  return mismatch;
}

TEST_P(Stencils, GiveTheSameOnAReflectedHalfAsOnTheWhole) {
  for (const int order : {2, 4, 6, 8}) {
    for (const char* name :
         {"gradient", "hessian", "laplacian", "divergence", "curl", "advection", "dissipation"}) {
      for (int k = 0; k < 6; ++k) {
        EXPECT_LT(mirror_mismatch(device(), name, {order, order / 2 + 1}, k / 2, k % 2 == 0), 1e-11)
            << name << order << k;
      }
    }
  }
}

TEST_P(Stencils, DissipateWithTheKreissOligerSymbol) {
  const Mesh mesh{3, {15, 12, 13}, {0.3, 0.5, 0.7}};
  const Place k{2 * pi * 4 / 4.5, 2 * pi * 6 / 6.0, 2 * pi * 2 / 9.1};
  const Field wave =
      sample(mesh, {}, [&](const Place& p) { return std::cos(k.x * p.x + k.y * p.y + k.z * p.z); });
  for (int radius = 2; radius <= 5; ++radius) {
    double symbol = 0;
    for (int a = 0; a < 3; ++a)
      symbol -= 0.2 / mesh.spacing[a] * std::pow(std::sin(k[a] * mesh.spacing[a] / 2), 2 * radius);
    Field wanted = wave;
    for (double& value : wanted) value *= symbol;
    EXPECT_LT(distance(evaluate(device(), mesh, "dissipation", {4, radius, 0.2},
                                {parse_boundary("periodic", 3)}, {wave})[0],
                       wanted),
              1e-13);
  }
}

// <f, Q f> = -|D f|^2/4^r, with D f taken by repeated differencing.
TEST_P(Stencils, DissipateWithoutAddingEnergyAtAnEdge) {
  const Mesh mesh{1, {17, 1, 1}};
  for (int radius = 2; radius <= 5; ++radius) {
    for (const Field& f : noise(20, 17)) {
      const auto rate = [&](const char* boundary) {
        return dot(
            f, evaluate(device(), mesh, "dissipation", {4, radius}, {parse_boundary(boundary, 1)}, {f})[0]);
      };
      Field difference = f;
      for (int k = 0; k < radius; ++k) {
        std::adjacent_difference(difference.begin(), difference.end(), difference.begin());
        difference.erase(difference.begin());
      }
      EXPECT_NEAR(rate("one-sided"), -dot(difference, difference) / std::pow(4, radius), 1e-13);
      EXPECT_LE(rate("even-cell:odd-cell"), rate("reduced"));
    }
  }
}

TEST_P(Stencils, LeanTowardsBeta) {
  Field spike(31);
  spike[15] = 1;
  for (const int order : {2, 4, 6, 8}) {
    for (const int sign : {1, -1}) {
      const Field response = evaluate(device(), {1, {31, 1, 1}}, "advection", {order}, {Boundary{}},
                                      {spike, Field(31, sign)})[0];
      for (int offset = -7; offset <= 7; ++offset) {
        EXPECT_EQ(response[15 - offset] != 0, std::abs(offset - sign) <= order / 2)
            << order << " at " << offset;
      }
    }
  }
}

// Carries a pulse once round a ring by df/dt = beta df/dx, with a Taylor step of higher order than the
// stencil.
double pulse_error(Device device, int order, Index n, double speed) {
  const Mesh mesh{1, {n, 1, 1}, {1 / static_cast<double>(n), 1, 1}};
  const Operator advection(device, mesh, {Kind::advection}, {order}, {parse_boundary("periodic", 1)});
  const Field start = sample(mesh, {}, [](const Place& p) { return std::exp(std::cos(2 * pi * p.x)); });
  const Buffer<double> shift(device, Field(n, speed));
  Buffer<double> term(device, n);
  Buffer<double> next(device, n);
  Field f = start;
  for (Index step = 0; step < n; ++step) {
    term.upload(f.data());
    double factor = 1;
    for (int k = 1; k <= 12; ++k) {
      advection.apply({term.data(), shift.data()}, {next.data()});
      std::swap(term, next);
      factor *= mesh.spacing.x / k;
      const Field values = term.to_vector();
      for (Index i = 0; i < n; ++i) f[i] += factor * values[i];
    }
  }
  EXPECT_LT(dot(f, f), dot(start, start));
  return distance(f, start);
}

TEST_P(Stencils, CarryAPulseStablyAndAtTheirOrder) {
  for (const int order : {2, 4, 6, 8}) {
    for (const double speed : {1.0, -1.0}) {
      EXPECT_NEAR(
          std::log2(pulse_error(device(), order, 64, speed) / pulse_error(device(), order, 128, speed)),
          order, 0.15);
    }
  }
}

// The shapes span several tiles of both executors. On the GPU, this also compares the devices.
TEST_P(Stencils, TreatComplexDataAsTwoRealArraysOnAnyShape) {
  for (const Mesh& mesh : {Mesh{1, {4099, 1, 1}}, Mesh{2, {2053, 19, 1}}, Mesh{3, {37, 45, 139}}}) {
    const Boundary boundary =
        parse_boundary(mesh.dims == 3 ? "one-sided,periodic,odd-cell:reduced" : "periodic", mesh.dims);
    Mesh paired = mesh;
    paired.is_complex = true;
    const Fields re = noise(4, mesh.size());
    for (const std::string name :
         {"dx", "gradient", "hessian", "laplacian", "curl", "advection", "dissipation"}) {
      if (name == "curl" && mesh.dims == 1) continue;
      const int fields = name == "curl" ? mesh.dims : 1;
      const auto interleaved = [](const Field& a, const Field& b) {
        Field pairs;
        for (std::size_t i = 0; i < a.size(); ++i) pairs.insert(pairs.end(), {a[i], b[i]});
        return pairs;
      };
      Fields im = re;
      Fields both = re;
      for (int c = 0; c < fields; ++c) both[c] = interleaved(re[c], im[c] = noise(1, mesh.size(), 2 + c)[0]);
      const Fields found = evaluate(device(), paired, name, {8, 5}, {boundary}, both);
      const Fields real_part = evaluate(device(), mesh, name, {8, 5}, {boundary}, re);
      const Fields imaginary_part = evaluate(Device::cpu, mesh, name, {8, 5}, {boundary}, im);
      for (std::size_t k = 0; k < found.size(); ++k) {
        EXPECT_LT(distance(found[k], interleaved(real_part[k], imaginary_part[k])), 1e-11)
            << name << mesh.dims;
      }
    }
  }
}

TEST(StencilErrors, NameTheCause) {
  const auto refused = [](const char* text, const Mesh& mesh, const char* name,
                          const char* boundary = "one-sided") {
    return fails_with(text, [&] {
      Operator(Device::cpu, mesh, Operation::named(name), {8}, {parse_boundary(boundary, mesh.dims)});
    });
  };
  EXPECT_TRUE(refused("the y axis has 9 points, but the stencil needs 10", {2, {20, 9, 1}}, "laplacian"));
  EXPECT_TRUE(refused("2D data has no z axis", {2, {20, 20, 1}}, "dxz"));
  EXPECT_TRUE(refused("only one face", {1, {20, 1, 1}}, "dx", "periodic:reduced"));
  EXPECT_TRUE(refused("unknown boundary", {1, {20, 1, 1}}, "dx", "even"));
  EXPECT_TRUE(refused("unknown operator", {1, {20, 1, 1}}, "dxxx"));
  EXPECT_TRUE(refused("the x spacing is 0", {1, {20, 1, 1}, {0, 1, 1}}, "dx"));
}

}  // namespace
}  // namespace coldfield::stencil
