#include <cmath>
#include <random>

#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "expr/sampler.hpp"
#include "support/devices.hpp"
#include "support/errors.hpp"

namespace coldfield::expr {
namespace {

const Scope plain(2, {});

double value_at_3(const std::string& text) { return parse(text, plain).re.substitute(Op::x, 3.0).at(0); }

TEST(Formula, MeansWhatItMeansOnPaper) {
  const std::vector<std::pair<std::string, double>> cases{{"5-2+1", 4},
                                                          {"8/4*2", 4},
                                                          {"-x^2", -9},
                                                          {"2^-1", 0.5},
                                                          {"x**2", 9},
                                                          {"1e-3", 0.001},
                                                          {"2^3^2", 512},
                                                          {"-2^-2", -0.25},
                                                          {"(-x)^3", -27},
                                                          {"2*-x", -6},
                                                          {".5e1", 5},
                                                          {"1<x<2", 0},
                                                          {"1<x<=3", 1},
                                                          {"x!=3 || x>=4", 0},
                                                          {"!(x==2) && 5", 1},
                                                          {"mod(-x, 4)", 1},
                                                          {"if(x>2, 7, 1/0)", 7},
                                                          {"min(4,x,5)", 3},
                                                          {"a=2; b=a*x; b^2", 36},
                                                          {"(x2=x*x; x2)+1", 10},
                                                          {"abs(x+4*i)", 5},
                                                          {"real(i^2*x)", -3},
                                                          {"SQRT(x*12)", 6},
                                                          {"sinc(x-3)", 1},
                                                          {"ceil(x/2)", 2}};
  for (const auto& [text, expected] : cases) EXPECT_DOUBLE_EQ(value_at_3(text), expected) << text;
}

TEST(Formula, ErrorsPointAtTheirColumn) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"x + foo*2", "(column 5)"}, {"2x", "write * between"},    {"sin(x, y)", "takes 1 argument"},
      {"(x+1", "expected ')'"},    {"x y", "(column 3)"},        {"", "ends early"},
      {"1e999", "out of range"},   {"x − 1", "unexpected '−'"},  {"t=1; t", "is taken"},
      {"sin", "is a function"},    {"(a=1; a)+a", "(column 10)"}};
  for (const auto& entry : cases)
    EXPECT_TRUE(fails_with(entry.second, [&] { parse(entry.first, plain); })) << entry.first;
}

TEST(Formula, ExponentialIsWithinRounding) {
  for (int i = -70000; i <= 70000; ++i) {
    const double a = i * (i % 2 == 0 ? 0.0101 : 1.1e-5);
    ASSERT_LT(fabsl(exponential(a) / expl(a) - 1), 2.3e-16) << a;
  }
  EXPECT_EQ(exponential(-1e300), 0);
  EXPECT_EQ(exponential(710.0), HUGE_VAL);
  EXPECT_TRUE(std::isnan(exponential(std::nan(""))));
}

TEST(Formula, HasLimits) {
  EXPECT_TRUE(fails_with("nest", [] { parse(std::string(5000, '(') + "x", plain); }));
  EXPECT_TRUE(fails_with("characters", [] { parse(std::string(200000, '1'), plain); }));
  EXPECT_TRUE(fails_with("chains", [] { parse(join(std::vector<std::string>(20000, "x"), "+"), plain); }));
  // Definitions share their value, so this is 60 operations and not 2^60.
  EXPECT_EQ(Program(parse(cat("a=x;", join(std::vector<std::string>(60, "a=a+a;"), ""), "a"), plain).re)
                .instructions.size(),
            61U);
}

TEST(Formula, SurvivesRandomText) {
  const std::vector<std::string> tokens{"x", "t", "1", "2.5e", "(",   ")", "+", "-", "*",  "^",    "<",  "=",
                                        ";", ",", "a", "sin(", "if(", "i", "!", " ", "um", "\xC2", "&&", "."};
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto length = 1 + random() % 8; length > 0; --length) text += tokens[random() % tokens.size()];
    try {
      accepted += Program(parse(text, plain).re).instructions.empty() ? 0 : 1;
    } catch (const Error& error) {
      ASSERT_NE(std::string(error.what()).find("column"), std::string::npos) << text;
    }
  }
  EXPECT_GT(accepted, 200);
}

TEST(Quantity, SiOptionsNeedTheirUnits) {
  const Scope rubidium(0, Units::of_species("Rb87"));
  const auto in_si = [&](const std::string& text, const Dimension& of) {
    return parse_quantity("--value", text, of, rubidium) * rubidium.units().scale(of);
  };
  EXPECT_DOUBLE_EQ(in_si("25µm", dimension::length), 25e-6);
  EXPECT_DOUBLE_EQ(in_si("100 a0", dimension::length), 5.29177210903e-9);
  EXPECT_DOUBLE_EQ(in_si("0.05kHz", dimension::frequency), 100 * pi);
  EXPECT_DOUBLE_EQ(in_si("1/50Hz", dimension::time), 0.02);
  EXPECT_DOUBLE_EQ(in_si("2Hz", dimension::energy), 2 * 6.62607015e-34);
  EXPECT_DOUBLE_EQ(in_si("3nK", dimension::energy), 3e-9 * 1.380649e-23);
  EXPECT_TRUE(fails_with("different units", [&] { in_si("h*100Hz+30nK", dimension::energy); }));
  EXPECT_TRUE(fails_with("not an energy", [&] { in_si("30nK*1um/1e-6", dimension::energy); }));
  EXPECT_TRUE(fails_with("5ms", [&] { in_si("0.005", dimension::time); }));
  EXPECT_TRUE(fails_with("50Hz", [&] { in_si("50Hz+3", dimension::frequency); }));
  EXPECT_TRUE(fails_with("unknown unit 'hz'", [&] { in_si("50hz", dimension::frequency); }));
}

DEVICE_SUITE(Sampling);

TEST_P(Sampling, CoversEveryMemberOfAnUnequalGrid) {
  const Grid grid({131, 5, 3}, {9, 4, 2});
  Scope scope(3, {});
  scope.define("s", {Expression(Op::member)});
  const Expression formula = parse("s*exp(-(x-sin(t))^2/3)*cos(y) + z/7 + (x>y)", scope).re;
  const auto values = Sampler(formula, grid, device(), {2, -1}).sample(0.4).to_vector();
  for (Index i = 0; i < 2 * grid.size(); ++i) {
    const auto [x, y, z] = grid.position(grid.shape(2).point(i).at);
    const double s = i < grid.size() ? 2 : -1;
    ASSERT_NEAR(values[i],
                s * std::exp(-square(x - std::sin(0.4)) / 3) * std::cos(y) + z / 7 + (x > y ? 1 : 0), 4e-15);
  }
}

}  // namespace
}  // namespace coldfield::expr
