#include "optics/retrieval.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {
namespace {

using Field = std::vector<Complex>;

constexpr int joint_rounds = 12;
constexpr int matching_steps = 10;

std::vector<double> distances_from(double origin, std::vector<double> distances) {
  for (double& distance : distances) distance -= origin;
  return distances;
}

std::vector<double> other_distances(const FocusStack& stack, std::size_t reference) {
  std::vector<double> distances = distances_from(stack.distances[reference], stack.distances);
  distances.erase(distances.begin() + static_cast<Index>(reference));
  return distances;
}

template <class To, class From>
std::vector<ComplexOf<To>> converted(std::span<const ComplexOf<From>> field) {
  std::vector<ComplexOf<To>> values(field.size());
  std::ranges::transform(field, values.begin(),
                         [](ComplexOf<From> value) { return value.template as<To>(); });
  return values;
}

template <class Real>
Buffer<ComplexOf<Real>> with_amplitude(Device device, Field field, const Image& amplitude) {
  for (Index i = 0; i < amplitude.size(); ++i) {
    const double size = magnitude(field[i]);
    field[i] = (size > 0 ? field[i] * (1 / size) : Complex{1, 0}) * amplitude.values[i];
  }
  return {device, converted<Real, double>(field)};
}

template <class Real>
std::vector<Field> propagated(Device device, const Sampling& sampling, const ComplexOf<Real>* source,
                              const std::vector<double>& distances) {
  Propagator<Real> propagator(device, {sampling}, distances);
  Buffer<ComplexOf<Real>> planes(device, area(sampling.size) * std::ssize(distances));
  propagator.set_source(source);
  propagator.propagate(planes.data());
  planes = planes.move_to(Device::cpu);
  std::vector<Field> fields;
  for (Index start = 0; start < planes.size(); start += area(sampling.size)) {
    fields.push_back(converted<double, Real>(planes.span().subspan(start, area(sampling.size))));
  }
  return fields;
}

// The focus of a flat wave with a soft edge, whose phase is smooth in every plane.
template <class Real>
Buffer<ComplexOf<Real>> smooth_focus(Device device, const FocusStack& stack) {
  const auto& [size, pixel, wavelength] = stack.sampling;
  const double waist = wavelength / (pi * stack.aperture);
  std::vector<ComplexOf<Real>> focus;
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) {
      const double r2 = square((x - middle(size).x) * pixel.x) + square((y - middle(size).y) * pixel.y);
      focus.push_back({static_cast<Real>(std::exp(-r2 / square(waist))), 0});
    }
  }
  return {device, focus};
}

// The unsaturated plane that is farthest from the focus: its phase is the smoothest.
std::size_t reference_plane(const FocusStack& stack) {
  const auto merit = [&](std::size_t plane) {
    return stack.saturated[plane] > 0 ? -1 : std::abs(stack.distances[plane]);
  };
  std::size_t best = 0;
  for (std::size_t plane = 1; plane < stack.distances.size(); ++plane)
    best = merit(plane) > merit(best) ? plane : best;
  if (merit(best) < 0) fail("every image is saturated; add one with a shorter exposure, or set --saturation");
  return best;
}

// The relative rms difference of two intensities, over blocks of pixels. Each square is the product of two
// halves of a block, like the colours of a chessboard, so that the pixels' noise cancels.
double misfit(const Image& amplitude, const Field& model) {
  const Index block = 2 * ceil_div(std::max(amplitude.width, amplitude.height), 96);
  std::vector halves(4, Image(ceil_div(amplitude.width, block), ceil_div(amplitude.height, block)));
  for (Index y = 0; y < amplitude.height; ++y) {
    for (Index x = 0; x < amplitude.width; ++x) {
      const double intensity = amplitude(x, y) * std::abs(amplitude(x, y));
      if (std::isnan(intensity)) continue;
      halves[(x + y) % 2](x / block, y / block) += intensity - abs2(model[y * amplitude.width + x]);
      halves[(x + y) % 2 + 2](x / block, y / block) += intensity;
    }
  }
  const auto product = [&](int first) {
    return std::inner_product(halves[first].values.begin(), halves[first].values.end(),
                              halves[first + 1].values.begin(), 0.0);
  };
  return std::sqrt(std::max(product(0) / product(2), 0.0));
}

FocusStack without_saturated(FocusStack stack) {
  for (std::size_t plane = 0; plane < stack.saturated.size(); ++plane) {
    if (stack.saturated[plane] > 0) std::ranges::fill(stack.amplitudes[plane].values, NAN);
  }
  return stack;
}

Image shifted(const Image& image, Pair<double> shift) {
  return resample(image, evenly_spaced(shift.x, 1, image.width), evenly_spaced(shift.y, 1, image.height),
                  Interpolation::lanczos);
}

// The factor that gives the unmasked part of an intensity the model's power there.
double best_scale(const Image& intensity, const Image& model) {
  double measured = 0;
  double modelled = 0;
  for (Index i = 0; i < intensity.size(); ++i) {
    if (std::isnan(intensity.values[i])) continue;
    measured += intensity.values[i];
    modelled += model.values[i];
  }
  return measured > 0 ? modelled / measured : 1;
}

// The step along an axis that best lays the model onto it, to first order.
double best_step(const Image& intensity, const Image& model, Index stride) {
  const double scale = best_scale(intensity, model);
  double along = 0;
  double slope_squared = 0;
  for (Index i = stride; i + stride < intensity.size(); ++i) {
    if (std::isnan(intensity.values[i])) continue;
    const double slope = (model.values[i + stride] - model.values[i - stride]) / 2;
    along += slope * (scale * intensity.values[i] - model.values[i]);
    slope_squared += square(slope);
  }
  return slope_squared > 0 ? std::clamp(along / slope_squared, -0.5, 0.5) : 0;
}

// A saturated image shows neither its power nor its centroid, so it takes both from the model.
void match_saturated(FocusStack& stack, int plane, const Field& field) {
  Image& amplitude = stack.amplitudes[plane];
  Image intensity = amplitude;
  for (double& value : intensity.values) value *= std::abs(value);
  Image centred = amplitude;
  std::ranges::transform(field, centred.values.begin(), abs2<double>);
  Image model = centred;
  Pair<double> shift{};
  for (int step = 0; step < matching_steps && stack.centring == Centring::each; ++step) {
    shift = {shift.x + best_step(intensity, model, 1),
             shift.y + best_step(intensity, model, intensity.width)};
    model = shifted(centred, shift);
  }
  const double scale = best_scale(intensity, model);
  for (Index i = 0; i < intensity.size(); ++i) {
    intensity.values[i] = std::isnan(intensity.values[i]) ? model.values[i] : scale * intensity.values[i];
  }
  intensity = shifted(intensity, {-shift.x, -shift.y});
  stack.centres[plane] = {stack.centres[plane].x - shift.x, stack.centres[plane].y - shift.y};
  for (Index i = 0; i < intensity.size(); ++i) {
    if (!std::isnan(amplitude.values[i])) amplitude.values[i] = signed_root(intensity.values[i]);
  }
}

}  // namespace

template <class Real>
StackLoss<Real>::StackLoss(Device device, const FocusStack& stack, std::size_t reference, const Field& start)
    : screen_(with_amplitude<Real>(device, start, stack.amplitudes[reference]), stack.amplitudes[reference]),
      propagator_(device, {stack.sampling}, other_distances(stack, reference)) {
  std::vector<Real> others;
  for (std::size_t plane = 0; plane < stack.amplitudes.size(); ++plane) {
    const std::vector<double>& values = stack.amplitudes[plane].values;
    if (plane != reference) others.insert(others.end(), values.begin(), values.end());
  }
  amplitudes_ = Buffer<Real>(device, others);
}

template <class Real>
void StackLoss<Real>::operator()(const Real* variables, double* loss, Real* gradient) {
  propagator_.compare(screen_.view(variables), amplitudes_.data(), loss, gradient);
}

template <class Real>
Retrieved retrieve_phase(Device device, FocusStack& stack, const optimize::Settings& settings) {
  const auto planes = static_cast<int>(stack.distances.size());
  const auto pixels = static_cast<double>(area(stack.sampling.size));
  require_memory(device,
                 2 * Propagator<Real>::bytes({stack.sampling}, planes + 1) +
                     pixels * sizeof(Real) * (optimize::work_arrays + 10 + 3 * planes),
                 "phase retrieval");
  std::vector<double> distances = stack.distances;
  distances.push_back(0);

  Retrieved result{reference_plane(stack)};
  result.fields = propagated(device, stack.sampling, smooth_focus<Real>(device, stack).data(), distances);
  Index used = 0;
  const auto descend = [&](const FocusStack& data, Index evaluations) {
    StackLoss<Real> loss(device, data, result.reference, result.fields[result.reference]);
    optimize::Settings part = settings;
    part.max_evaluations = std::max<Index>(evaluations, 1);
    if (settings.report)
      part.report = [&](Index count, double value) { settings.report(used + count, value / (planes - 1)); };
    Buffer<Real> variables = loss.screen().zero_variables();
    const optimize::Outcome outcome = optimize::minimize<Real>(std::ref(loss), variables, part);
    used += outcome.evaluations;
    for (const double value : outcome.losses) result.losses.push_back(value / (planes - 1));
    result.converged = outcome.converged;
    Buffer<ComplexOf<Real>> field(device, variables.size());
    loss.screen().shine(variables.data(), field.data());
    result.fields = propagated(device, stack.sampling, field.data(),
                               distances_from(stack.distances[result.reference], distances));
  };
  // The saturated planes join once the others have given a model. With only one other, they help from the
  // start.
  const Index clean = std::ranges::count(stack.saturated, 0);
  const int rounds = clean == planes ? 0 : clean > 1 ? 1 : joint_rounds;
  for (int round = 0; round < rounds; ++round) {
    descend(clean > 1 ? without_saturated(stack) : stack, settings.max_evaluations / (Index{2} * rounds));
    for (int plane = 0; plane < planes; ++plane) {
      if (stack.saturated[plane] > 0) match_saturated(stack, plane, result.fields[plane]);
    }
  }
  descend(stack, settings.max_evaluations - used);
  for (int plane = 0; plane < planes; ++plane) {
    result.misfit = std::max(result.misfit, misfit(stack.amplitudes[plane], result.fields[plane]));
  }
  result.focus = std::move(result.fields.back());
  result.fields.pop_back();
  return result;
}

template class StackLoss<float>;
template class StackLoss<double>;
template Retrieved retrieve_phase<float>(Device, FocusStack&, const optimize::Settings&);
template Retrieved retrieve_phase<double>(Device, FocusStack&, const optimize::Settings&);

}  // namespace coldfield::optics
