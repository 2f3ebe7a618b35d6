#include <random>

#include "device/runtime_kernel.hpp"
#include "expr/parser.hpp"
#include "gpe/fused_executor.hpp"
#include "gpe/fused_kernel.hpp"
#include "gpe/stepper.hpp"
#include "gpe/timeline.hpp"
#include "support/devices.hpp"

namespace coldfield::gpe {
namespace {

struct Case {
  std::string name;
  std::vector<Index> points;
  std::string potential = "radius^2/2";
  std::string rotation = "0";
  std::string ax = "0";
  int order = 2;
  Precision precision = Precision::float64;
  Index members = 1;
  int components = 1;
  std::string terms;  // any of "dipoles lhy loss rabi spin"

  Grid grid() const { return {points, std::vector(points.size(), 17.0)}; }

  Hamiltonian hamiltonian() const {
    expr::Scope scope(grid().dims, {});
    scope.define("s", {Expression(Op::member)});
    auto array = std::make_shared<expr::Array>(expr::Array{grid().points, {Device::cpu, grid().size()}});
    for (Index i = 0; i < grid().size(); ++i) array->values[i] = static_cast<double>(i % 13);
    scope.define("imported", {Expression(array)});
    const auto formula = [&](const std::string& text) { return expr::parse(text, scope).re; };
    Hamiltonian result{formula(potential), {formula(ax), 0.0, 0.0}, {},
                       formula(rotation),  formula("40 + 9*s"),     {}};
    for (Index member = 0; member < members; ++member) result.members.push_back(static_cast<double>(member));
    const auto has = [&](const char* term) { return terms.find(term) != std::string::npos; };
    for (int c = 0; c < components && components > 1; ++c) {
      Component& own = result.mixture.emplace_back(Component{1 + 0.3 * c,
                                                             formula("x") * c,
                                                             {formula(ax) * c, 0.0, 0.0},
                                                             {},
                                                             has("loss") ? 5.0 * c : 0,
                                                             1 - 0.7 * c});
      for (int d = 0; d < components; ++d) own.couplings.emplace_back(7.0 * c * d);
    }
    if (has("dipoles"))
      result.dipoles = {formula("90 + s"), {formula("sin(70*t)"), 0.3, 1.0}, {}, {1, 1, 1}, {0.5, 0.7, 1}};
    if (has("lhy")) result.lhy = 30.0;
    if (has("loss")) result.loss = 200.0;
    if (has("loss")) result.absorption = formula("x^2");
    for (int c = 1; c < components && has("rabi"); ++c)
      result.rabi.push_back({0, c, formula("90*cos(x)") * c, formula("400*t")});
    if (has("spin")) result.spin_exchange = formula("300 - s");
    return result;
  }
};

void PrintTo(const Case& problem, std::ostream* out) { *out << problem.name; }

using MakeExecutor = std::function<std::unique_ptr<Executor>(Operators&, Wave&)>;

// White noise, so that every mode counts. The second call of each length replays a graph.
Buffer<Complex> evolved(const Case& problem, Device device, const MakeExecutor& make) {
  Operators operators(problem.hamiltonian(), problem.grid(), device);
  Buffer<Complex> start(Device::cpu, operators.shape().size());
  std::minstd_rand random(3);
  for (Complex& value : start.span())
    value = {static_cast<double>(random()) / 2e9 - 0.5, static_cast<double>(random()) / 2e9 - 0.5};
  Wave wave(std::move(start), device, problem.precision);
  Stepper stepper(operators, make(operators, wave), problem.order, 0.3, 2e-4);
  const Index steps = problem.points.size() == 1 ? 53 : problem.order == 4 ? 1 : 3;
  for (int call = 0; call < 3; ++call) stepper.advance(steps);
  return wave.take();
}

void expect_like_cpu_lines(const Case& problem, Device device, const MakeExecutor& make) {
  const Buffer<Complex> expected = evolved(problem, Device::cpu, make_bundle_executor);
  const Buffer<Complex> found = evolved(problem, device, make);
  double difference = 0;
  double total = 0;
  for (Index i = 0; i < found.size(); ++i) {
    difference += abs2(found[i] - expected[i]);
    total += abs2(expected[i]);
  }
  EXPECT_LT(std::sqrt(difference / total), problem.precision == Precision::float32 ? 5e-5 : 1e-12);
}

const std::vector<Case> small_cases{
    {"line", {1024}, "x^2/2 + 9*x*sin(90*t)"},
    {"prime_line", {211}, "x^2*(1+t)/2", "0", "0", 4},
    {"cluster_line", {8192}, "x^2/2", "0", "0.3*t"},
    {"tiny", {5, 3}},
    {"rotating", {96, 45}, "r^2/2", "0.7"},
    {"ramped", {35, 64}, "r^2/2 + 4*exp(-(x-sin(9*t))^2-y^2)", "0.7+30*t", "0", 4},
    {"primes", {101, 37}, "(r>5)*30"},
    {"any_gauge", {24, 18, 20}, "radius^2*s", "0.1*s", "sin(x+y*z)", 2, Precision::float64, 3},
    {"driven_gauge", {33, 40}, "imported*t", "0", "sin(x+y+50*t)", 2, Precision::float64, 2},
    {"single", {48, 26, 10}, "imported", "0.4", "0", 2, Precision::float32},
    {"pair", {96, 45}, "r^2/2", "0.7", "0", 2, Precision::float64, 3, 2},
    {"raman", {35, 64}, "r^2/2", "0", "sin(x+y)", 4, Precision::float64, 1, 2, "rabi loss"},
    {"spinor_line", {211}, "x^2*(1+t)/2", "0", "0", 2, Precision::float64, 2, 3, "spin rabi"},
    {"spinor", {40, 48, 36}, "imported", "0", "0", 2, Precision::float32, 1, 3, "spin"},
    {"droplet", {24, 18, 20}, "radius^2/2", "0", "0", 2, Precision::float64, 2, 1, "dipoles lhy loss"},
    {"dipolar_pair", {48, 40}, "r^2/2", "0.2", "0", 4, Precision::float64, 1, 2, "dipoles rabi lhy"},
    {"crowd", {40, 5}, "r^2/2", "0", "0", 2, Precision::float64, 1, 12, "rabi"}};

const std::vector<Case> large_cases{
    {"tall", {1024, 4096}},
    {"wide", {16384, 40}, "r^2/2", "0.5"},
    {"slabs", {192, 160, 100}},
    {"paired_slabs", {128, 160, 70}, "radius^2/2", "0", "0", 2, Precision::float64, 1, 2},
    {"many", {64, 64}, "r^2*s/700", "0", "0", 2, Precision::float64, 700}};

class GpuExecutors : public testing::TestWithParam<Case> {
  void SetUp() override {
    if (!gpu_available()) GTEST_SKIP() << "no GPU: " << gpu_absence();
  }
};
INSTANTIATE_TEST_SUITE_P(Small, GpuExecutors, testing::ValuesIn(small_cases),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Large, GpuExecutors, testing::ValuesIn(large_cases),
                         testing::PrintToStringParamName());

TEST_P(GpuExecutors, MatchTheCpu) {
  for (const KernelChoice choice : {KernelChoice::fused, KernelChoice::library}) {
    expect_like_cpu_lines(GetParam(), Device::gpu, [&](Operators& operators, Wave& wave) {
      return make_executor(operators, wave, choice);
    });
  }
}

DEVICE_SUITE(Executors);

TEST_P(Executors, WholeGridTransformsMatchLines) {
  expect_like_cpu_lines(
      {"", {13, 10, 9}, "radius^2*(s+t)", "0", "0", 4, Precision::float64, 2, 2, "dipoles rabi"}, device(),
      make_grid_executor);
}

#if COLDFIELD_CUDA
const cuda::Limits turing{75, 40, 65536, 65536, 1024, Index{4} << 20};

std::vector<FusedKernel> kernels_for_turing(Operators& operators, Precision precision) {
  std::vector<FusedKernel> kernels;
  for (int axis = 0; axis < operators.box().dims; ++axis) {
    kernels.emplace_back(operators, precision, axis,
                         fft::best_layout(FusedKernel::problem(operators, precision, axis), turing).value());
  }
  return kernels;
}

TEST(FusedKernels, CompileForOldAndNewCardsWithoutAGpu) {
  Operators operators(small_cases[5].hamiltonian(), small_cases[5].grid(), Device::cpu);
  const std::string source = kernels_for_turing(operators, Precision::float64).back().source;
  for (const int card : {75, 90}) EXPECT_EQ(cuda::compile(source, card).substr(1, 3), "ELF") << card;
}

TEST(FusedKernels, RunWithTheLayoutsOfASmallCard) {
  if (!gpu_available()) GTEST_SKIP() << "no GPU: " << gpu_absence();
  expect_like_cpu_lines({"", {600, 2048}, "r^2/2", "0.5"}, Device::gpu, [](Operators& operators, Wave& wave) {
    return make_fused_executor(operators, wave, kernels_for_turing(operators, wave.precision()));
  });
}
#endif

TEST(Schedule, TakesOnePassAStepIn2DAndTwoIn3D) {
  EXPECT_EQ(schedule({.dims = 2}, 0.1, 100, false).size(), 101U);
  EXPECT_EQ(schedule({.dims = 3, .axes_commute = false}, 0.1, 100, true).size(), 201U);
  EXPECT_EQ(schedule({.dims = 2, .order = 4}, 0.1, 100, false).size(), 601U);
}

TEST(Timeline, LandsOnEveryFrameAndTheEnd) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const double dt = 1 / (0.7 + static_cast<double>(random() % 50000) / 7);
    const auto frames = static_cast<Index>(random() % 12);
    const Timeline timeline(1, dt, trial % 2 == 0, frames,
                            trial % 3 == 0 ? 5 * std::max<Index>(frames, 1) : 0, trial % 4 == 1 ? trial : 0);
    ASSERT_LE(timeline.dt(), dt * (1 + 1e-12));
    Index seen = 0;
    Index records = 1;
    Index step = 0;
    while (step < timeline.steps()) {
      step = timeline.next_stop(step);
      if (timeline.is_record(step)) ++records;
      if (!timeline.is_frame(step)) continue;
      ASSERT_NEAR(timeline.elapsed(step), static_cast<double>(++seen) / static_cast<double>(frames), 1e-14);
    }
    ASSERT_EQ(seen, frames);
    ASSERT_EQ(records, timeline.record_count());
    ASSERT_TRUE(step == timeline.steps() && timeline.is_record(step));
  }
  EXPECT_EQ(Timeline(10, 1e-3, false, 100, 0).steps(), 10000);
}

}  // namespace
}  // namespace coldfield::gpe
