// The CPU side of Sampler. Each instruction runs over a stretch of a row, so that its loop vectorises, and
// runs again for the next row only if something that it depends on has changed.
#include <algorithm>
#include <array>
#include <utility>

#include "expr/sampler.hpp"

namespace coldfield::expr {
namespace {

constexpr Index stretch = 128;
constexpr Index rows_per_task = 64;

template <std::size_t Code>
void apply_to_stretch(Index count, const double* a, const double* b, const double* c,
                      double* __restrict out) {
  for (Index i = 0; i < count; ++i) out[i] = apply(static_cast<Op>(Code), a[i], b[i], c[i]);
}

constexpr auto loops = []<std::size_t... Code>(std::index_sequence<Code...>) {
  return std::array{&apply_to_stretch<Code>...};
}(std::make_index_sequence<static_cast<std::size_t>(Op::count)>());

}  // namespace

void Sampler::sample_rows(double time, Index first_wanted, Index row_count, double* values, Index pitch,
                          Index gap) const {
  const Shape whole = shape();
  const Index stretches = ceil_div(whole.points.x, stretch);
  const Index tasks = stretches * ceil_div(row_count, rows_per_task);
  const auto& instructions = program_.instructions;
#pragma omp parallel if (whole.size() > 4096)
  {
    // Constant k lies at slot ~k, before the instructions' results.
    std::vector<double> storage((constants_.size() + instructions.size()) * stretch);
    const auto slot = [&](Index k) { return storage.data() + (constants_.size() + k) * stretch; };
    for (Index k = 0; k < constants_.size(); ++k) std::fill_n(slot(~k), stretch, constants_[k]);

    const auto run = [&](const Instruction& instruction, const Point& first, Index count, double* out) {
      const auto& [a, b, c] = instruction.operands;
      const bool uniform = (instruction.dependencies & bit(Op::x)) == 0;
      switch (instruction.op) {
        case Op::x:
          for (Index i = 0; i < count; ++i) out[i] = box_.position(0, first.at.x + i);
          break;
        case Op::y: *out = box_.position(1, first.at.y); break;
        case Op::z: *out = box_.position(2, first.at.z); break;
        case Op::t: *out = time; break;
        case Op::member: *out = members_[first.member]; break;
        case Op::array: std::copy_n(arrays_[a] + first.index % box_.size(), count, out); break;
        default:
          loops[static_cast<std::size_t>(instruction.op)](uniform ? 1 : count, slot(a), slot(b), slot(c),
                                                          out);
      }
      if (uniform) std::fill_n(out, count, double{*out});
    };

#pragma omp for schedule(guided)
    for (Index task = 0; task < tasks; ++task) {
      const Index first_x = task % stretches * stretch;
      const Index first_row = task / stretches * rows_per_task;
      const Index count = std::min(stretch, whole.points.x - first_x);
      for (Index row = first_row; row < std::min(first_row + rows_per_task, row_count); ++row) {
        const Point first = whole.point((first_wanted + row) * whole.points.x + first_x);
        const unsigned changed = bit(Op::y) | (first.at.y == 0 ? bit(Op::z) | bit(Op::member) : 0);
        for (Index i = 0; i < std::ssize(instructions); ++i) {
          if (row == first_row || (instructions[i].dependencies & changed) != 0) {
            run(instructions[i], first, count, slot(i));
          }
        }
        const double* result = slot(std::ssize(instructions) - 1);
        double* target = values + (first.index - first_wanted * whole.points.x) * pitch + first.member * gap;
        for (Index i = 0; i < count; ++i) target[i * pitch] = result[i];
      }
    }
  }
}

}  // namespace coldfield::expr
