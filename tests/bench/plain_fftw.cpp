// The ordinary CPU code for the real-time step: threaded whole-grid FFTW_MEASURE transforms and two threaded
// pointwise loops. Its arguments and its output are those of bench-plain-cufft, in double precision only.
#include <fftw3.h>

#include "bench/plain_problem.hpp"

using namespace coldfield;

namespace {

void measure(const PlainProblem& problem) {
  const Grid& box = problem.box;
  Buffer<Complex> psi(Device::cpu, box.size());
  const auto extents = box.extents();
  const std::vector<int> sizes(extents.begin(), extents.end());
  auto* data = reinterpret_cast<fftw_complex*>(psi.data());
  fftw_plan forward = fftw_plan_dft(box.dims, sizes.data(), data, data, FFTW_FORWARD, FFTW_MEASURE);
  fftw_plan backward = fftw_plan_dft(box.dims, sizes.data(), data, data, FFTW_BACKWARD, FFTW_MEASURE);
  psi.upload(problem.start<double>().data());
  const auto potential = problem.potential<double>();
  const std::array tables{problem.kinetic<double>(0), problem.kinetic<double>(1), problem.kinetic<double>(2)};

  const auto kick = [&](double dt) {
#pragma omp parallel for
    for (Index i = 0; i < psi.size(); ++i) {
      const double angle = -dt * (potential[i] + PlainProblem::g * abs2(psi[i]));
      psi[i] = psi[i] * Complex{std::cos(angle), std::sin(angle)};
    }
  };
  const auto step = [&] {
    fftw_execute(forward);
#pragma omp parallel for
    for (Index row = 0; row < box.shape().lines(0); ++row) {
      const Complex across = tables[1][row % box.points.y] * tables[2][row / box.points.y];
      Complex* line = &psi[row * box.points.x];
      for (Index i = 0; i < box.points.x; ++i) line[i] = line[i] * (across * tables[0][i]);
    }
    fftw_execute(backward);
    kick(problem.dt);
  };
  kick(problem.dt / 2);
  for (int i = 0; i < PlainProblem::check_steps; ++i) step();
  const double width = problem.width(psi);
  Buffer<Complex> copy(Device::cpu, psi.size());
  const double step_time = median_microseconds([&] {
    for (int i = 0; i < 5; ++i) step();
  });
  problem.report(step_time / 5, median_microseconds([&] { copy.upload(psi.data()); }), width);
  fftw_destroy_plan(forward);
  fftw_destroy_plan(backward);
}

}  // namespace

int main(int argc, char** argv) {
  fftw_init_threads();
  fftw_plan_with_nthreads(cpu_threads());
  for (int i = 1; i < argc; ++i) measure(PlainProblem(argv[i]));
}
