// Errors of any function of averages, from blocks of data that are independent of each other.
#pragma once

#include <functional>
#include <vector>

#include "core/portable.hpp"

namespace coldfield::statistics {

// The truth lies within one error of the value 68.3% of the time.
struct Estimate {
  double value;
  double error;
};

// With this many replicas, their scatter alone is a good error, whatever the correlations in time.
constexpr Index many_replicas = 8;

// Work on more samples than this goes to all threads.
constexpr Index many_samples = 20000;

// Each replica's series, cut into pieces of nearly equal length.
struct Blocks {
  Index replicas;
  Index length;  // of a replica's series
  Index pieces = 1;

  Index count() const { return replicas * pieces; }
  Index replica(Index block) const { return block / pieces; }
  Index begin(Index block) const { return block % pieces * length / pieces; }
  Index end(Index block) const { return (block % pieces + 1) * length / pieces; }
};

// The averages of several quantities over each block.
class BlockMeans {
 public:
  BlockMeans(const Blocks& blocks, Index quantities);

  Index quantities() const { return quantities_; }
  double* of(Index block) { return &means_[block * quantities_]; }
  const double* of(Index block) const { return &means_[block * quantities_]; }
  std::vector<double> overall() const;

  // The error is NaN if there is only one block.
  Estimate estimate(const std::function<double(const double* means)>& function) const;
  // The same for each quantity by itself.
  std::vector<Estimate> estimates() const;

 private:
  double share(Index block) const;
  double without(Index block, Index quantity, double overall) const;
  double error(const std::vector<double>& left_out) const;

  Blocks blocks_;
  Index quantities_;
  std::vector<double> means_;
  std::vector<double> leverages_;  // each block's weight over that of all others
};

}  // namespace coldfield::statistics
