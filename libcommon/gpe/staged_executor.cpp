// Cuts passes where a stage needs the whole state: for the dipolar potential, and for pointwise terms that
// the inner executor does not have.
#include "gpe/executor.hpp"
#include "gpe/local_step.hpp"

namespace coldfield::gpe {
namespace {

class StagedExecutor : public Executor {
 public:
  StagedExecutor(std::unique_ptr<Executor> inner, bool inner_kicks, Operators& operators, Wave& wave)
      : inner_(std::move(inner)), inner_kicks_(inner_kicks), operators_(operators), wave_(wave) {
    const Hamiltonian& hamiltonian = operators.hamiltonian();
    changes_densities_ = hamiltonian.has_loss() || hamiltonian.mixes();
  }

  std::string name() const override { return inner_->name() + " with stages"; }
  bool needs_single_factors() const override { return inner_->needs_single_factors(); }
  bool is_replayable() const override { return !operators_.hamiltonian().depends_on_time(); }
  void set_origin(double time) override {
    origin_ = time;
    inner_->set_origin(time);
  }

  void run(std::span<const Pass> passes) override {
    for (const Pass& pass : passes) {
      if (pass.before.present()) waiting_.push_back({.axis = pass.axis, .before = pass.before});
      Factor factor = pass.potential;
      if (factor.present() && operators_.dipolar() != nullptr) {
        const double lead = std::exchange(factor.lead, 0);
        if (lead != 0 && changes_densities_) kick(pass.axis, {.time = factor.time, .lead = lead});
        flush();
        operators_.dipolar()->update(wave_.view(), origin_ + factor.time);
      }
      if (factor.present()) kick(pass.axis, factor);
      if (!pass.after.present()) continue;
      if (inner_kicks_) {
        waiting_.back().after = pass.after;
      } else {
        waiting_.push_back({.axis = pass.axis, .before = pass.after});
      }
    }
    flush();
  }

 private:
  void flush() {
    inner_->run(waiting_);
    waiting_.clear();
  }

  void kick(int axis, const Factor& factor) {
    if (inner_kicks_) {
      if (waiting_.empty() || waiting_.back().axis != axis || waiting_.back().potential.present())
        waiting_.push_back({.axis = axis});
      waiting_.back().potential = factor;
      return;
    }
    flush();
    propagate_whole_state(wave_, operators_.members(), operators_.local(origin_ + factor.time), factor,
                          operators_.device());
  }

  std::unique_ptr<Executor> inner_;
  bool inner_kicks_;
  Operators& operators_;
  Wave& wave_;
  bool changes_densities_;
  double origin_ = 0;
  std::vector<Pass> waiting_;
};

}  // namespace

std::unique_ptr<Executor> with_stages(std::unique_ptr<Executor> inner, bool has_local_terms,
                                      Operators& operators, Wave& wave) {
  const Hamiltonian& hamiltonian = operators.hamiltonian();
  if (hamiltonian.is_plain() || (has_local_terms && !hamiltonian.dipoles.present())) return inner;
  return std::make_unique<StagedExecutor>(std::move(inner), has_local_terms, operators, wave);
}

}  // namespace coldfield::gpe
