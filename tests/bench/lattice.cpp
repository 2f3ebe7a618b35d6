// Site-steps a second of the lattice executors, beside a plain copy of the same fields.
//
//   bench-lattice cpu|gpu [CASE...]
//
// A case is POINTS[:name=value...], such as 64,64:replicas=1056:every=10. The names are replicas, double,
// every (steps between measurements) and the members of lattice::Launch.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <map>

#include "core/text.hpp"
#include "device/buffer.hpp"
#include "lattice/ensemble.hpp"

using namespace coldfield;

namespace {

double seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Repeats work(count) with a count that takes about 30 ms, and returns the least time of one.
double least_seconds(int count, const std::function<void(int)>& work) {
  work(count);
  while (seconds([&] { work(count); }) < 0.02) count *= 2;
  double least = 1e300;
  for (int repeat = 0; repeat < 3; ++repeat) least = std::min(least, seconds([&] { work(count); }));
  return least / count;
}

double copy_seconds(Device device, Index bytes) {
  Buffer<char> from(device, bytes);
  Buffer<char> to(device, bytes);
  from.zero();
  return least_seconds(1, [&](int count) {
    for (int i = 0; i < count; ++i) copy_bytes(to.data(), device, from.data(), device, from.bytes());
    synchronize(device);
  });
}

void time_case(Device device, const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  std::map<std::string, int> given{{"replicas", 1}};
  for (std::size_t i = 1; i < parts.size(); ++i) {
    given[split(parts[i], '=').front()] = static_cast<int>(parse_integer(split(parts[i], '=').back()));
  }
  lattice::EnsembleSetup setup{.single_precision = given["double"] == 0, .seed = 1, .modes = 2};
  for (const std::string& side : split(parts[0], ',')) setup.points.push_back(parse_integer(side));
  setup.launch = {given["bands"],      given["blocks"],    given["streaming"] != 0,
                  given["tile_width"], given["tile_rows"], given["tile_planes"]};
  for (int number = 0; number < given["replicas"]; ++number) {
    setup.replicas.push_back({0, number, 0, lattice::quantum_for(512, setup.single_precision)});
  }
  const auto ensemble = lattice::Ensemble::make(device, setup);
  lattice::Stretch stretch{.baths = {{4, 0}}, .measure_every = given["every"]};
  ensemble->start(stretch, 0, 0);
  const double step = least_seconds(std::max(given["every"], 1), [&](int count) {
    stretch.first += stretch.count;
    stretch.count = count;
    ensemble->advance(stretch);
  });
  const Index sites = lattice::volume(setup.points) * given["replicas"];
  const double copy =
      copy_seconds(device, sites * (3 + std::ssize(setup.points)) * (setup.single_precision ? 4 : 8));
  const double giga_sites = static_cast<double>(sites) / 1e9;
  std::printf("%-62s %10.2f us %8.3f G/s   copy %8.3f G/s\n", text.c_str(), 1e6 * step, giga_sites / step,
              giga_sites / copy);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const Device device = argc > 1 && std::string(argv[1]) == "gpu" ? Device::gpu : Device::cpu;
  std::vector<std::string> cases(argv + std::min(argc, 2), argv + argc);
  if (cases.empty()) {
    const std::string many = device == Device::gpu ? ":replicas=1056" : ":replicas=16";
    cases = {"4096,4096",    "4096,4096:every=10", "4096,4096:double=1",    "3001,2003",
             "1024,1024",    "256,256,256",        "256,256,256:every=10",  "256,256,256:double=1",
             "201,173,150",  "64,64" + many,       "64,64:every=10" + many, "64,64:double=1" + many,
             "50,50" + many, "128,128" + many,     "16,16,16" + many,       "64,64:replicas=10"};
  }
  std::printf("%s\n", describe(device).c_str());
  for (const std::string& text : cases) time_case(device, text);
}
