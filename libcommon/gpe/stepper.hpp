#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "device/graph.hpp"
#include "gpe/executor.hpp"

namespace coldfield::gpe {

enum class KernelChoice : std::uint8_t { automatic, fused, library };

// The fastest executor that the choice allows.
std::unique_ptr<Executor> make_executor(Operators& operators, Wave& wave, KernelChoice choice);

// Advances a state in real time.
class Stepper {
 public:
  Stepper(Operators& operators, std::unique_ptr<Executor> executor, int order, double start_time, double dt);

  // Ends on a whole step. On the GPU it returns before the steps are done.
  void advance(Index steps);
  std::string executor_name() const { return executor_->name(); }

 private:
  Device device_;
  std::unique_ptr<Executor> executor_;
  Splitting splitting_;
  double start_time_;
  double dt_;
  Index steps_done_ = 0;
  // By length and parity.
  std::map<std::pair<Index, bool>, std::pair<std::vector<Pass>, Replayed>> blocks_;
};

}  // namespace coldfield::gpe
