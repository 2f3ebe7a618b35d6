#include "gpe/stepper.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace coldfield::gpe {
namespace {

// Steps in one graph. The pointwise factor is split between two blocks, at the cost of one more pass.
// In 1D a kernel does many steps, so its graph can hold more.
Index block_steps(int dims) { return dims == 1 ? 2048 : 256; }

}  // namespace

std::unique_ptr<Executor> make_executor(Operators& operators, Wave& wave, KernelChoice choice) {
  const bool on_gpu = operators.device() == Device::gpu;
  if (on_gpu && choice != KernelChoice::library) {
    if (auto fused = make_fused_executor(operators, wave)) return fused;
  }
  if (choice == KernelChoice::fused) {
    fail(
        "fused kernels need a GPU, lines that fit its chip and formulas of modest length; use --kernel auto");
  }
  return on_gpu && !operators.hamiltonian().has_gauge() ? make_grid_executor(operators, wave)
                                                        : make_bundle_executor(operators, wave);
}

Stepper::Stepper(Operators& operators, std::unique_ptr<Executor> executor, int order, double start_time,
                 double dt)
    : device_(operators.device()),
      executor_(std::move(executor)),
      splitting_{operators.box().dims, order, !operators.hamiltonian().has_gauge(),
                 executor_->needs_single_factors()},
      start_time_(start_time),
      dt_(dt) {}

void Stepper::advance(Index steps) {
  for (const Index end = steps_done_ + steps; steps_done_ < end;) {
    const Index count = std::min(block_steps(splitting_.dims), end - steps_done_);
    const bool odd = steps_done_ % 2 == 1;
    auto& block = blocks_[{count, odd}];
    if (block.first.empty()) block.first = schedule(splitting_, dt_, count, odd);
    executor_->set_origin(start_time_ + static_cast<double>(steps_done_) * dt_);
    const auto run = [&] { executor_->run(block.first); };
    executor_->is_replayable() ? block.second.run(device_, run) : run();
    steps_done_ += count;
  }
}

}  // namespace coldfield::gpe
