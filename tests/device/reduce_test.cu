#include "device/reduce.hpp"

#include "support/devices.hpp"
#include "support/errors.hpp"

namespace coldfield {
namespace {

DEVICE_SUITE(Kernels);

struct Encode {
  double* out;
  COLDFIELD_HD void operator()(const Point& p) const {
    out[p.index] = static_cast<double>(p.at.x + 100 * p.at.y + 10000 * p.at.z + 1000000 * p.member);
  }
};

struct CountAndSum {
  COLDFIELD_HD Sums<2> operator()(const Point& p) const {
    return {{1, static_cast<double>(p.at.y + p.member)}};
  }
};

struct Harmonic {
  COLDFIELD_HD double operator()(Index i) const { return 1 / static_cast<double>(i + 1); }
};

struct Parabola {
  COLDFIELD_HD Maximum operator()(Index i) const { return {-3 - square(static_cast<double>(i - 70001))}; }
};

TEST_P(Kernels, VisitEveryPointOfAnUnequalShape) {
  const Shape shape{{37, 11, 13}, 3};
  Buffer<double> out(device(), shape.size());
  for_each_point(device(), shape, Encode{out.data()});
  const auto values = out.to_vector();
  for (Index i = 0; i < shape.size(); ++i) {
    const Index code = i % 37 + 100 * (i / 37 % 11) + 10000 * (i / 407 % 13) + 1000000 * (i / 5291);
    ASSERT_EQ(values[i], code);
  }
}

TEST_P(Kernels, SumEachMember) {
  for (const Shape shape : {Shape{{3, 2, 1}, 700}, Shape{{101, 67, 5}, 3}}) {
    const auto totals = member_totals(device(), shape, CountAndSum{});
    for (Index member = 0; member < shape.members; ++member) {
      EXPECT_EQ(totals[member][0], shape.member_size());
      EXPECT_EQ(2 * totals[member][1], shape.member_size() * (shape.points.y - 1 + 2 * member));
    }
  }
}

TEST_P(Kernels, FindANegativeMaximum) { EXPECT_EQ(reduce(device(), 100003, Parabola{}).value, -3); }

TEST_P(Kernels, SumToTheSameBitsOnAnyThreadCount) {
  const int threads = cpu_threads();
  set_cpu_threads(1);
  const double alone = reduce(device(), 1000000, Harmonic{});
  set_cpu_threads(3);
  EXPECT_EQ(reduce(device(), 1000000, Harmonic{}), alone);
  set_cpu_threads(threads);
  EXPECT_NEAR(alone, 14.392726722865724, 1e-13);
}

TEST_P(Kernels, RefuseMoreMemoryThanThereIs) {
  EXPECT_TRUE(fails_with("the job needs 4 PiB", [] { require_memory(device(), 0x1p52, "the job"); }));
}

}  // namespace
}  // namespace coldfield
