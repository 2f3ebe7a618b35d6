// From the series of one scan point to figures with errors.
#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "device/buffer.hpp"
#include "lattice/model.hpp"
#include "lattice/record.hpp"
#include "statistics/jackknife.hpp"

namespace coldfield::lattice {

using statistics::Estimate;

struct Recording {
  Points points;
  int modes = 0;
  double temperature = 0;  // NaN if it varies
  double field = 0;        // likewise
  double start_time = 0;
  double interval = 0;
  Index replicas = 0;
  Index length = 0;
  // For each entry of the record, (replica, time).
  std::vector<Buffer<double>> series;

  bool driven() const { return std::isnan(temperature + field); }
  RecordLayout layout() const { return {static_cast<int>(points.size()), modes}; }
};

// An array of results. Its last axis runs along the curve named by `along`, if there is one.
struct Curve {
  std::string name;
  std::vector<Index> extents;
  std::vector<double> values;
  std::string along;
};

struct Analysis {
  std::vector<std::pair<std::string, Estimate>> figures;
  std::vector<Curve> curves;  // NAME and NAME_error, and their coordinates
  Index blocks = 0;           // behind each error
  // The series that remembers longest, and for how long.
  std::string slowest;
  double memory_time = 0;
  bool too_short = false;
  std::string drifting;  // a series that has not settled, if there is one
};

// A series is too short unless it spans this many memory times.
constexpr double least_memory_times = 50;

// `segment_time` sets the resolution of the spectral functions. 0 chooses it from the memory time.
Analysis analyze(const Recording& recording, double segment_time = 0);

}  // namespace coldfield::lattice
