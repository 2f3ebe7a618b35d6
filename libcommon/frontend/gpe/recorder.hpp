#pragma once

#include <memory>

#include "core/archive.hpp"
#include "frontend/gpe/observable_series.hpp"
#include "gpe/evolution.hpp"
#include "io/output_file.hpp"

namespace coldfield::frontend {

// Keeps something of an evolution as it runs, carries it through checkpoints, and writes it at the end.
class Recorder {
 public:
  Recorder() = default;
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  // `time` is t, or tau in imaginary time.
  virtual void add(const gpe::Snapshot& snapshot, double time) = 0;
  virtual void exchange(Archive& archive) = 0;
  virtual void write(Index /*member*/, const io::Group& /*root*/) {}
  // What it adds to /observables.
  virtual std::vector<Series> series(Index /*member*/) const { return {}; }
};

}  // namespace coldfield::frontend
