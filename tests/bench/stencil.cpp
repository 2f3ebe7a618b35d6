// bench-stencil cpu|gpu NX NY NZ: times each operator, beside a copy. Each input and output counts once.
#include <cstdio>

#include "bench/best_time.hpp"
#include "core/text.hpp"
#include "stencil/operator.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  if (argc != 5) return std::puts("usage: bench-stencil cpu|gpu NX NY NZ"), 2;
  const Device device = std::string(argv[1]) == "gpu" ? Device::gpu : Device::cpu;
  if (device == Device::gpu && !gpu_available()) return std::puts("no GPU"), 0;
  const stencil::Mesh mesh{3, {parse_integer(argv[2]), parse_integer(argv[3]), parse_integer(argv[4])}};
  std::vector<Buffer<double>> arrays;
  std::vector<const double*> inputs;
  std::vector<double*> outputs;
  for (int k = 0; k < 4; ++k) inputs.push_back(arrays.emplace_back(bench::noise(device, mesh.size())).data());
  for (int k = 0; k < 6; ++k) outputs.push_back(arrays.emplace_back(device, mesh.size()).data());

  const int shares = device == Device::gpu ? 1 : cpu_threads();
  const double copy = bench::best_time(device, [&] {
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; ++share) {
      const Index size = mesh.size() / shares;
      copy_bytes(outputs[0] + share * size, device, inputs[0] + share * size, device, sizeof(double) * size);
    }
  });
  std::printf("%s x %s x %s on %s: a copy takes %.3f ms (%.0f GB/s)\n", argv[2], argv[3], argv[4],
              describe(device).c_str(), 1e3 * copy, 16e-9 * static_cast<double>(mesh.size()) / copy);
  std::puts("ms, and share of copy bandwidth:  order 2         order 4         order 6         order 8");
  for (const std::string name : {"dx", "dy", "dz", "dxx", "dxy", "dyz", "gradient", "hessian", "laplacian",
                                 "divergence", "curl", "advection", "dissipation"}) {
    const stencil::Operation operation = stencil::Operation::named(name);
    std::printf("%-26s", name.c_str());
    for (const int order : {2, 4, 6, 8}) {
      const stencil::Operator op(device, mesh, operation, {order, order / 2 + 1});
      const double seconds = bench::best_time(device, [&] { op.apply(inputs, outputs); });
      const Index moved = std::ssize(op.components()) + (name == "advection"        ? 4
                                                         : operation.takes_vector() ? 3
                                                                                    : 1);
      std::printf(" %9.3f %4.0f%%", 1e3 * seconds, 50 * static_cast<double>(moved) * copy / seconds);
    }
    std::puts("");
  }
}
