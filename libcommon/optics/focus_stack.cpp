#include "optics/focus_stack.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "core/grid.hpp"
#include "optics/resample.hpp"

namespace coldfield::optics {
namespace {

constexpr int least_side = 16;

double corner_level(const Image& image) {
  const Index side = std::max<Index>(2, std::min(image.width, image.height) / 10);
  std::vector<double> values;
  for (Index y = 0; y < side; ++y) {
    for (Index x = 0; x < side; ++x) {
      const Index right = image.width - 1 - x;
      const Index top = image.height - 1 - y;
      values.insert(values.end(), {image(x, y), image(right, y), image(x, top), image(right, top)});
    }
  }
  // The mean resolves less than one count. Dropping the extremes keeps hot pixels out of it.
  std::ranges::sort(values);
  const Index cut = std::ssize(values) / 200;
  return std::reduce(values.begin() + cut, values.end() - cut) /
         static_cast<double>(std::ssize(values) - 2 * cut);
}

// Replaces each lone saturated pixel, a fault of the camera, by its neighbours' mean. Returns the others'
// mask.
Image mend_hot_pixels(Image& image, double saturation) {
  Image mask(image.width, image.height);
  for (Index i = 0; i < image.size(); ++i) {
    if (image.values[i] < saturation) continue;
    double sum = 0;
    double count = 0;
    for (const Size step : {Size{1, 0}, Size{-1, 0}, Size{0, 1}, Size{0, -1}}) {
      const Index x = i % image.width + step.x;
      const Index y = i / image.width + step.y;
      sum += image.contains(x, y) ? image(x, y) : 0;
      count += image.contains(x, y) ? 1 : 0;
    }
    (sum / count < saturation / 4 ? image : mask).values[i] = sum / count < saturation / 4 ? sum / count : 1;
  }
  return mask;
}

struct Centroid {
  Pair<double> at;
  double total;
};

// The centroid of weight(x, y, value).
template <class Weight>
Centroid centroid(const Image& image, Weight weight) {
  double total = 0;
  Pair<double> moment{};
  for (Index y = 0; y < image.height; ++y) {
    for (Index x = 0; x < image.width; ++x) {
      const double mass = weight(static_cast<double>(x), static_cast<double>(y), image(x, y));
      total += mass;
      moment = {moment.x + mass * static_cast<double>(x), moment.y + mass * static_cast<double>(y)};
    }
  }
  if (!(total > 0)) fail("it has no light above the background; check the image and --background");
  return {{moment.x / total, moment.y / total}, total};
}

// The radius of the geometric beam plus some diffraction spots, in pixels.
double beam_radius(const Exposures& stack, double distance, double spots, int axis) {
  const double slope = stack.aperture / std::sqrt(1 - square(stack.aperture));
  return (std::abs(distance) * slope + spots * stack.wavelength / (2 * stack.aperture)) / stack.pixel[axis];
}

// Free space moves the true centroid along a straight line, whatever the aberrations, so it marks the axis.
Pair<double> find_centre(const Exposures& stack, std::size_t plane) {
  const Image& image = stack.images[plane];
  const double floor = 0.2 * std::ranges::max(image.values);
  Pair<double> centre =
      centroid(image, [&](double, double, double value) { return std::max(value - floor, 0.0); }).at;
  double spots = 24;
  // The image within a soft window, this many diffraction spots wider than a perfect beam.
  const auto within = [&](double margin) {
    const Pair<double> reach{beam_radius(stack, stack.distances[plane], margin, 0),
                             beam_radius(stack, stack.distances[plane], margin, 1)};
    return [&centre, reach](double x, double y, double value) {
      return value * std::clamp(4 - 4 * (square((x - centre.x) / reach.x) + square((y - centre.y) / reach.y)),
                                0.0, 1.0);
    };
  };
  for (int round = 0; round < 3; ++round) centre = centroid(image, within(spots)).at;
  // A strong aberration throws light farther.
  for (int round = 0; round < 4; ++round) {
    if (centroid(image, within(1.5 * spots)).total < 1.005 * centroid(image, within(spots)).total) break;
    spots *= 1.5;
    for (int step = 0; step < 2; ++step) centre = centroid(image, within(spots)).at;
  }
  return centre;
}

std::vector<Pair<double>> find_centres(const Exposures& stack) {
  const Size centre =
      middle({static_cast<int>(stack.images[0].width), static_cast<int>(stack.images[0].height)});
  const auto count = static_cast<double>(stack.images.size());
  std::vector<Pair<double>> centres;
  Pair<double> mean{};
  for (std::size_t plane = 0; plane < stack.images.size(); ++plane) {
    centres.push_back(in_context(cat("image ", plane + 1), [&] { return find_centre(stack, plane); }));
    mean = {mean.x + centres.back().x / count, mean.y + centres.back().y / count};
  }
  if (stack.centring == Centring::none)
    std::ranges::fill(centres, Pair<double>{1.0 * centre.x, 1.0 * centre.y});
  if (stack.centring == Centring::common)
    std::ranges::fill(centres, Pair<double>{std::round(mean.x), std::round(mean.y)});
  return centres;
}

// The largest quick size that the frames hold round the centres, but no more than the light needs.
Size choose_crop(const Exposures& stack, const std::vector<Pair<double>>& centres) {
  const double farthest = std::ranges::max(stack.distances, {}, [](double z) { return std::abs(z); });
  Size crop{};
  for (int axis = 0; axis < 2; ++axis) {
    const auto frame = static_cast<double>(axis == 0 ? stack.images[0].width : stack.images[0].height);
    double half = frame;
    for (const auto& centre : centres)
      half = std::min({half, centre[axis] + 0.5, frame - centre[axis] + 0.5});
    const int room = 2 * static_cast<int>(half);
    if (stack.crop && (*stack.crop)[axis] > room)
      fail("--crop: only ", room, " pixels fit round the spot; use fewer");
    crop[axis] = stack.crop
                     ? (*stack.crop)[axis]
                     : 2 * static_cast<int>(std::min(half, beam_radius(stack, 1.5 * farthest, 64, axis)));
    if (crop[axis] < least_side)
      fail("under ", least_side, " pixels fit round the spot; move it from the edge, or widen the crop");
    while (!stack.crop && next_fast_size(crop[axis]) != crop[axis]) --crop[axis];
    if (beam_radius(stack, farthest, 0, axis) > crop[axis] / 2.0) {
      fail("at a distance of ", farthest, " the beam is ",
           std::round(2 * beam_radius(stack, farthest, 0, axis)), " pixels wide, but only ", crop[axis],
           " fit round it; drop that plane, or check --na, --pixel and --distance");
    }
  }
  return crop;
}

void check(const Exposures& stack) {
  if (stack.images.size() != stack.distances.size()) {
    fail("there are ", stack.images.size(), " images, but --distance lists ", stack.distances.size(),
         " planes; give one distance for each image");
  }
  if (std::ranges::min(stack.distances) == std::ranges::max(stack.distances)) {
    fail("the phase needs images at two or more different distances; add planes");
  }
  const Image& first = stack.images[0];
  for (const auto* images : {&stack.images, &stack.backgrounds}) {
    for (const Image& image : *images) {
      if (image.same_size(first)) continue;
      fail(images == &stack.images ? "an image" : "the background", " has ", image.width, " x ", image.height,
           " pixels, but the first image has ", first.width, " x ", first.height, "; crop them alike");
    }
  }
  if (std::min(first.width, first.height) < least_side)
    fail("images need ", least_side, " pixels a side; use larger ones");
  if (stack.backgrounds.size() > 1 && stack.backgrounds.size() != stack.images.size()) {
    fail("--background has ", stack.backgrounds.size(), " images; give one, or one for each plane");
  }
  const double coarsest = stack.wavelength / (2 * stack.aperture);
  if (std::max(stack.pixel.x, stack.pixel.y) > coarsest) {
    fail("pixels above wavelength/(2 NA) = ", coarsest,
         " cannot hold this light; give --na and --pixel on the ",
         "same side of any magnifier, or magnify more");
  }
}

}  // namespace

FocusStack prepare_stack(Exposures exposures) {
  check(exposures);
  std::vector<Image> masks;
  for (std::size_t plane = 0; plane < exposures.images.size(); ++plane) {
    Image& image = exposures.images[plane];
    masks.push_back(mend_hot_pixels(image, exposures.saturation));
    Image background = exposures.backgrounds.empty()
                           ? Image(image.width, image.height, corner_level(image))
                           : exposures.backgrounds[plane % exposures.backgrounds.size()];
    mend_hot_pixels(background, exposures.saturation);
    std::ranges::transform(image.values, background.values, image.values.begin(), std::minus());
  }
  FocusStack stack{{{}, exposures.pixel, exposures.wavelength},
                   exposures.aperture,
                   exposures.distances,
                   exposures.centring};
  stack.centres = find_centres(exposures);
  const Size size = stack.sampling.size = choose_crop(exposures, stack.centres);
  for (std::size_t plane = 0; plane < masks.size(); ++plane) {
    // Interpolation would spread the clipping, so a saturated image moves by whole pixels.
    Pair<double>& centre = stack.centres[plane];
    if (std::ranges::max(masks[plane].values) > 0) centre = {std::round(centre.x), std::round(centre.y)};
    const auto xs = evenly_spaced(centre.x - middle(size).x, 1, size.x);
    const auto ys = evenly_spaced(centre.y - middle(size).y, 1, size.y);
    Image image = resample(exposures.images[plane], xs, ys, Interpolation::lanczos);
    const Image mask = resample(masks[plane], xs, ys, Interpolation::linear);
    const double power = std::reduce(image.values.begin(), image.values.end());
    if (!(power > 0)) fail("image ", plane + 1, " is darker than its background; check --background");
    for (Index i = 0; i < image.size(); ++i) {
      double& value = image.values[i];
      value = mask.values[i] > 0 ? NAN : signed_root(value / power);
    }
    stack.saturated.push_back(std::ranges::count_if(mask.values, [](double share) { return share > 0; }));
    stack.amplitudes.push_back(std::move(image));
  }
  return stack;
}

}  // namespace coldfield::optics
