#include "frontend/gpe/stored_samples.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <numeric>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "expr/sampler.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

// Samples move in slabs of about this many, as fresh memory costs more than making or reading them.
constexpr Index written_slab = 1 << 19;  // stays in the cache
constexpr Index read_slab = 3 << 19;     // is read on all threads

// Runs of layers across the grid's last axis. A 1D grid is one slab.
struct Slabs {
  Index layers;
  Index layer_size;
  Index most;

  Slabs(const Grid& grid, Index slab_size)
      : layers(grid.points[grid.dims - 1]),
        layer_size(grid.size() / layers),
        most(grid.dims == 1 ? layers : std::clamp<Index>(slab_size / layer_size, 1, layers)) {}
  Index count_from(Index first) const { return std::min(most, layers - first); }
};

std::string stored_hash(const io::Dataset& samples, const Slabs& slabs) {
  Buffer<double> slab(Device::cpu, slabs.most * slabs.layer_size);
  Hasher hasher;
  for (Index first = 0; first < slabs.layers; first += slabs.most) {
    samples.read_rows(first, slabs.count_from(first), slab.data());
    hasher.add(slab.data(), slabs.count_from(first) * slabs.layer_size * sizeof(double));
  }
  return hasher.digest();
}

}  // namespace

void write_samples(const io::OutputFile& file, const std::string& name, const Grid& grid,
                   const expr::Expression& value, const Dimension& dimension, Device device) {
  const io::Group& root = file.root();
  const expr::Sampler sampler(grid.units.scale(dimension) * value, grid, device);
  const Buffer<double> on_gpu = device == Device::gpu ? sampler.sample(0) : Buffer<double>();
  const io::Dataset dataset = root.create<double>(name, grid.extents(), grid.units.label(dimension));
  const Slabs slabs(grid, written_slab);
  std::array<Buffer<double>, 2> buffers;
  Hasher hasher;
  // One slab is written while the next is made.
  std::future<void> writing;
  for (Index first = 0; first < slabs.layers; first += slabs.most) {
    const Index start = first * slabs.layer_size;
    const Index size = slabs.count_from(first) * slabs.layer_size;
    Buffer<double>& slab = buffers[first / slabs.most % 2];
    if (slab.empty()) slab = Buffer<double>(Device::cpu, size);
    if (on_gpu.empty()) {
      sampler.sample_rows(0, start / grid.points.x, size / grid.points.x, slab.data());
    } else {
      copy_bytes(slab.data(), Device::cpu, on_gpu.data() + start, device, size * sizeof(double));
    }
    if (!std::isfinite(std::reduce(slab.data(), slab.data() + size)))
      expr::require_finite(sampler.sample(0), grid, grid.units, name);
    hasher.add(slab.data(), size * sizeof(double));
    if (writing.valid()) writing.get();
    writing = std::async(slabs.most < slabs.layers ? std::launch::async : std::launch::deferred, [&, first] {
      io::start_hdf5();
      dataset.write_rows(first, slabs.count_from(first), slab.data());
      file.start_sync();
    });
  }
  writing.get();
  io::attach_axes(root, dataset, grid.dims);
  root.set_text("hash_" + name, hasher.digest());
}

void require_unedited(const io::Group& root, const Grid& grid) {
  for (const std::string name : {"V", "Ax", "Ay", "Az"}) {
    if (!root.has(name)) continue;
    const io::Dataset samples = root.dataset(name);
    const std::string key = "hash_" + name;
    if (root.has_attribute(key) && samples.extents() == grid.extents() && !samples.is_complex() &&
        root.text(key) == stored_hash(samples, Slabs(grid, read_slab))) {
      continue;
    }
    fail(
        samples.name(),
        " was edited, but the tools use the file's terms and not its samples; to use the edited values, run ",
        name == "V" ? "gen-potential" : "gen-gauge", " GRID --from ", root.file(),
        name == "V" ? ":/V" : ":/");
  }
}

}  // namespace coldfield::frontend
