#include "statistics/jackknife.hpp"

#include <cmath>
#include <limits>

namespace coldfield::statistics {
namespace {

// The 84.1% quantile of Student's t: an error estimated from few blocks must be this much wider.
double student_factor(double freedom) { return 1 + (0.5 + (0.25 + 0.087 / freedom) / freedom) / freedom; }

}  // namespace

BlockMeans::BlockMeans(const Blocks& blocks, Index quantities)
    : blocks_(blocks), quantities_(quantities), means_(blocks.count() * quantities) {
  for (Index block = 0; block < blocks.count(); ++block)
    leverages_.push_back(share(block) / (1 - share(block)));
}

double BlockMeans::share(Index block) const {
  return static_cast<double>(blocks_.end(block) - blocks_.begin(block)) /
         static_cast<double>(blocks_.replicas * blocks_.length);
}

std::vector<double> BlockMeans::overall() const {
  // Summing differences from the first block keeps a constant exact.
  std::vector<double> means(of(0), of(0) + quantities_);
  for (Index block = 1; block < blocks_.count(); ++block) {
    const double weight = share(block);
    for (Index i = 0; i < quantities_; ++i) means[i] += weight * (of(block)[i] - of(0)[i]);
  }
  return means;
}

double BlockMeans::without(Index block, Index quantity, double overall) const {
  return overall + (overall - of(block)[quantity]) * leverages_[block];
}

double BlockMeans::error(const std::vector<double>& left_out) const {
  if (blocks_.count() < 2) return std::numeric_limits<double>::quiet_NaN();
  const auto count = static_cast<double>(blocks_.count());
  double mean = 0;
  for (const double value : left_out) mean += value - left_out[0];
  mean /= count;
  double scatter = 0;
  for (const double value : left_out) scatter += square(value - left_out[0] - mean);
  return student_factor(count - 1) * std::sqrt(scatter * (count - 1) / count);
}

Estimate BlockMeans::estimate(const std::function<double(const double*)>& function) const {
  const std::vector<double> all = overall();
  std::vector<double> rest(quantities_);
  std::vector<double> left_out(blocks_.count());
  for (Index block = 0; block < blocks_.count(); ++block) {
    for (Index i = 0; i < quantities_; ++i) rest[i] = without(block, i, all[i]);
    left_out[block] = function(rest.data());
  }
  return {function(all.data()), error(left_out)};
}

std::vector<Estimate> BlockMeans::estimates() const {
  const std::vector<double> all = overall();
  std::vector<Estimate> result(quantities_);
  std::vector<double> left_out(blocks_.count());
  for (Index i = 0; i < quantities_; ++i) {
    for (Index block = 0; block < blocks_.count(); ++block) left_out[block] = without(block, i, all[i]);
    result[i] = {all[i], error(left_out)};
  }
  return result;
}

}  // namespace coldfield::statistics
