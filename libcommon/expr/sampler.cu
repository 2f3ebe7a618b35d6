#include "expr/sampler.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "device/reduce.hpp"

namespace coldfield::expr {
namespace {

using Code = Sampler::RegisterInstruction;

std::vector<Code> assign_registers(const Program& program) {
  const auto& instructions = program.instructions;
  const auto reads_operands = [](const Instruction& instruction) { return instruction.op > Op::array; };
  std::vector<int> last_use(instructions.size(), static_cast<int>(instructions.size()));
  for (int i = 0; i < std::ssize(instructions); ++i) {
    for (int k = 0; k < 3 && reads_operands(instructions[i]); ++k) {
      if (instructions[i].operands[k] >= 0) last_use[instructions[i].operands[k]] = i;
    }
  }
  std::vector<int> busy_until(Sampler::max_live_values, -1);
  std::vector<Code> code;
  for (int i = 0; i < std::ssize(instructions); ++i) {
    Code line{instructions[i].op, 0, instructions[i].operands};
    for (int k = 0; k < 3 && reads_operands(instructions[i]); ++k) {
      if (line.operands[k] >= 0) line.operands[k] = code[line.operands[k]].result;
    }
    const auto free = std::ranges::find_if(busy_until, [i](int until) { return until <= i; });
    if (free == busy_until.end()) {
      fail("the formula holds over ", Sampler::max_live_values,
           " values at once; use --device cpu or an array");
    }
    *free = last_use[i];
    line.result = static_cast<int>(free - busy_until.begin());
    code.push_back(line);
  }
  return code;
}

struct Interpret {
  Box box;
  const Code* code;
  int length;
  const double* constants;
  const double* const* arrays;
  const double* members;
  double time;
  double* values;
  Index pitch;
  Index gap;

  COLDFIELD_HD void operator()(const Point& point) const {
    double registers[Sampler::max_live_values];  // NOLINT(*-avoid-c-arrays)
    registers[0] = 0;
    const auto load = [&](int operand) { return operand < 0 ? constants[~operand] : registers[operand]; };
    double result = 0;
    for (int i = 0; i < length; ++i) {
      const Code line = code[i];
      switch (line.op) {
        case Op::x: result = box.position(0, point.at.x); break;
        case Op::y: result = box.position(1, point.at.y); break;
        case Op::z: result = box.position(2, point.at.z); break;
        case Op::t: result = time; break;
        case Op::member: result = members[point.member]; break;
        case Op::array: result = arrays[line.operands.x][point.index - point.member * box.size()]; break;
        default: result = apply(line.op, load(line.operands.x), load(line.operands.y), load(line.operands.z));
      }
      registers[line.result] = result;
    }
    values[point.index * pitch + point.member * gap] = result;
  }
};

struct Interpolate {
  const double* source;
  Shape from;
  Triple<Index> to;
  double* values;

  COLDFIELD_HD void operator()(const Point& point) const {
    double total = 0;
    for (int corner = 0; corner < 8; ++corner) {
      double weight = 1;
      Index index = 0;
      for (int axis = 0; axis < 3; ++axis) {
        const Index scaled = point.at[axis] * from.points[axis];
        const double fraction = static_cast<double>(scaled % to[axis]) / static_cast<double>(to[axis]);
        const int upper = (corner >> axis) & 1;
        weight *= upper != 0 ? fraction : 1 - fraction;
        index += std::min(scaled / to[axis] + upper, from.points[axis] - 1) * from.stride(axis);
      }
      total += weight * source[index];
    }
    values[point.index] = total;
  }
};

// 0 if all are finite, and otherwise NaN. Each call takes a few values, far apart, to shorten the chain of
// sums.
struct TimesZero {
  static constexpr int fold = 8;
  const double* values;
  Index stride;
  Index last;

  COLDFIELD_HD double operator()(Index i) const {
    double sum = 0;
    for (int k = 0; k < fold; ++k) sum += 0 * values[i + k * stride < last ? i + k * stride : last];
    return sum;
  }
};

struct LastNotFinite {
  const double* values;
  COLDFIELD_HD Maximum operator()(Index i) const {
    return {isfinite(values[i]) ? -1 : static_cast<double>(i)};
  }
};

template <class T>
void require_finite_parts(const Buffer<T>& samples, const Box& box, const Units& units,
                          const std::string& what) {
  constexpr Index parts = std::is_same_v<T, Complex> ? 2 : 1;
  const auto* values = reinterpret_cast<const double*>(samples.data());
  const Index count = parts * samples.size();
  const Index stride = ceil_div(count, Index{TimesZero::fold});
  if (reduce(samples.device(), stride, TimesZero{values, stride, count - 1}) == 0) return;
  const double index = reduce(samples.device(), count, LastNotFinite{values}).value;
  const Point point = box.shape().point(static_cast<Index>(index) / parts);
  std::vector<std::string> place;
  for (int axis = 0; axis < box.dims; ++axis) {
    if (box.points[axis] == 1) continue;
    place.push_back(
        cat(axis_names[axis], " = ", units.show(box.position(axis, point.at[axis]), dimension::length)));
  }
  fail(what, " is NaN or infinite", place.empty() ? "" : " at ", join(place, ", "),
       "; keep it finite at every grid point, for example with if() or max()");
}

}  // namespace

Sampler::Sampler(const Expression& expression, const Box& box, Device device,
                 const std::vector<double>& members)
    : program_(expression),
      box_(box),
      device_(device),
      members_(device, members),
      constants_(device, program_.constants) {
  if (device == Device::gpu) code_ = Buffer<Code>(device, assign_registers(program_));
  std::vector<const double*> pointers;
  for (const auto& array : program_.arrays) {
    if (array->points != box.points) {
      Buffer<double> resampled(Device::cpu, box.size());
      for_each_point(Device::cpu, box.shape(),
                     Interpolate{array->values.data(), Shape{array->points}, box.points, resampled.data()});
      array_copies_.push_back(resampled.move_to(device));
    } else if (device != Device::cpu) {
      array_copies_.push_back(array->values.copy_to(device));
    } else {
      pointers.push_back(array->values.data());
      continue;
    }
    pointers.push_back(array_copies_.back().data());
  }
  arrays_ = Buffer<const double*>(device, pointers);
}

void Sampler::sample(double time, double* values, Index gap) const { sample_spread(time, values, 1, gap); }

void Sampler::sample_part(double time, Complex* values, bool imaginary) const {
  sample_spread(time, reinterpret_cast<double*>(values) + (imaginary ? 1 : 0), 2, 0);
}

void Sampler::sample_spread(double time, double* values, Index pitch, Index gap) const {
  if (device_ == Device::cpu) return sample_rows(time, 0, shape().lines(0), values, pitch, gap);
  for_each_point(device_, shape(),
                 Interpret{box_, code_.data(), static_cast<int>(code_.size()), constants_.data(),
                           arrays_.data(), members_.data(), time, values, pitch, gap});
}

Buffer<double> Sampler::sample(double time) const {
  Buffer<double> values(device_, shape().size());
  sample(time, values.data());
  return values;
}

void require_finite(const Buffer<double>& samples, const Box& box, const Units& units,
                    const std::string& what) {
  require_finite_parts(samples, box, units, what);
}

void require_finite(const Buffer<Complex>& samples, const Box& box, const Units& units,
                    const std::string& what) {
  require_finite_parts(samples, box, units, what);
}

}  // namespace coldfield::expr
