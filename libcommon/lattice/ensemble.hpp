#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "device/device.hpp"
#include "lattice/launch.hpp"
#include "lattice/model.hpp"
#include "lattice/record.hpp"
#include "lattice/stage.hpp"

namespace coldfield::lattice {

// What sets one member of an ensemble apart.
struct Replica {
  Index point = 0;   // of the scan
  Index number = 0;  // within that point
  double breaking_field = 0;
  double n_quantum = 0;  // from quantum_for()
};

struct EnsembleSetup {
  Points points;
  bool single_precision = true;
  Index seed = 0;
  int modes = 0;
  std::vector<Replica> replicas;
  Launch launch;

  RecordLayout layout() const { return {static_cast<int>(points.size()), modes}; }
};

// The smallest power of two of which n can be stored as a multiple, up to +-range.
double quantum_for(double range, bool single_precision);
double range_of(double quantum, bool single_precision);

struct Bath {
  double temperature;
  double field;
};

// Consecutive steps of one stage.
struct Stretch {
  Model model;
  Stage stage = Stage::measuring;
  bool conserved = true;
  Index first = 0;
  int count = 0;
  // (step, scan point), and a further row with J at the end; or one row for all steps
  std::vector<Bath> baths;
  Index scan_points = 1;
  // A measurement follows each step whose number plus one is a multiple of this. 0 stands for none.
  Index measure_every = 0;
};

// The arrays of the state. n holds whole quanta of 32 or 64 bits, and the others floats or doubles.
enum class Field : std::uint8_t { sigma, pi, n, current_x, current_y, current_z };

// Lattices of one size that are stepped together on one device.
class Ensemble {
 public:
  // Checks the memory first. The fields are not yet set.
  static std::unique_ptr<Ensemble> make(Device device, const EnsembleSetup& setup);
  virtual ~Ensemble() = default;

  // Uniform fields with thermal momenta, in the first bath of the stretch.
  virtual void start(const Stretch& stretch, double sigma, double n) = 0;
  // Returns its measurements as (measurement, member, entry of the record), once the steps have ended.
  virtual std::vector<double> advance(const Stretch& stretch) = 0;
  // One measurement, with J from the first bath of the stretch.
  virtual std::vector<double> measure(const Stretch& stretch) = 0;

  // These copy `count` values of the array (member, z, y, x), from index `first`.
  virtual void download(Field field, Index first, Index count, void* host) const = 0;
  virtual void upload(Field field, Index first, Index count, const void* host) = 0;
};

}  // namespace coldfield::lattice
