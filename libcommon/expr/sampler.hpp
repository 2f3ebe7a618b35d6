#pragma once

#include <vector>

#include "core/complex.hpp"
#include "core/grid.hpp"
#include "expr/program.hpp"

namespace coldfield::expr {

// Evaluates an expression at every point of a box, for every member of an ensemble, on either device.
// Imported arrays of another resolution are interpolated linearly.
class Sampler {
 public:
  // Values that a formula may hold at one time, on the GPU.
  static constexpr int max_live_values = 96;

  Sampler(const Expression& expression, const Box& box, Device device,
          const std::vector<double>& members = {0});

  Shape shape() const { return box_.shape(members_.size()); }
  const Program& program() const { return program_; }
  // Where the program's arrays lie on the device.
  std::vector<const double*> arrays() const { return arrays_.to_vector(); }
  // `values` is on the device. `gap` values are skipped after each member's.
  void sample(double time, double* values, Index gap = 0) const;
  Buffer<double> sample(double time) const;
  // On the CPU: some of the rows along x.
  void sample_rows(double time, Index first_wanted, Index row_count, double* values, Index pitch = 1,
                   Index gap = 0) const;
  // Into the real parts of an array on the device, or the imaginary ones.
  void sample_part(double time, Complex* values, bool imaginary) const;

  // An instruction whose operands and result are registers.
  struct RegisterInstruction {
    Op op;
    int result;
    Triple<int> operands;
  };

 private:
  // Point i of a member goes to values[pitch i + gap member], with i counted through all members.
  void sample_spread(double time, double* values, Index pitch, Index gap) const;

  Program program_;
  Box box_;
  Device device_;
  Buffer<double> members_;
  Buffer<double> constants_;
  Buffer<RegisterInstruction> code_;
  std::vector<Buffer<double>> array_copies_;
  Buffer<const double*> arrays_;
};

// Fails, naming `what` and the place, if a sample is NaN or infinite.
void require_finite(const Buffer<double>& samples, const Box& box, const Units& units,
                    const std::string& what);
void require_finite(const Buffer<Complex>& samples, const Box& box, const Units& units,
                    const std::string& what);

}  // namespace coldfield::expr
