#pragma once

#include <optional>

#include "expr/sampler.hpp"

namespace coldfield::gpe {

// An expression's values on the device, sampled on first use and again whenever time changes them.
class SampledField {
 public:
  SampledField(const expr::Expression& expression, const Box& box, Device device,
               const std::vector<double>& members)
      : sampler_(expression, box, device, members),
        device_(device),
        changes_(expression.depends_on(expr::Op::t)) {}

  const expr::Sampler& sampler() const { return sampler_; }

  const Buffer<double>& at(double time) {
    if (!time_) values_ = Buffer<double>(device_, sampler_.shape().size());
    if (!time_ || (changes_ && *time_ != time)) sampler_.sample(time, values_.data());
    time_ = time;
    return values_;
  }

 private:
  expr::Sampler sampler_;
  Device device_;
  bool changes_;
  std::optional<double> time_;
  Buffer<double> values_;
};

}  // namespace coldfield::gpe
