// bench-harmonics cpu|gpu COUNT LMAX: prints nanoseconds a vector, without and with gradients.
#include <cstdio>

#include "bench/best_time.hpp"
#include "core/text.hpp"
#include "harmonics/evaluator.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  if (argc != 4) return std::puts("usage: bench-harmonics cpu|gpu COUNT LMAX"), 2;
  const Device device = std::string(argv[1]) == "gpu" ? Device::gpu : Device::cpu;
  if (device == Device::gpu && !gpu_available()) return std::puts("no GPU"), 0;
  const Index count = parse_integer(argv[2]);
  const harmonics::Evaluator evaluator(device, static_cast<int>(parse_integer(argv[3])));
  const Buffer<double> vectors = bench::noise(device, 3 * count);
  Buffer<double> values(device, evaluator.all_degrees().rows() * count);
  Buffer<double> gradients(device, 3 * values.size());
  for (double* slopes : {static_cast<double*>(nullptr), gradients.data()}) {
    const harmonics::Job job{vectors.data(), count, evaluator.all_degrees(), values.data(), slopes};
    std::printf("%g\n", 1e9 * bench::best_time(device, [&] { evaluator.evaluate(job); }) /
                            static_cast<double>(count));
  }
}
