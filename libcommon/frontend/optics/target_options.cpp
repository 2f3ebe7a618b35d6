#include <algorithm>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "expr/sampler.hpp"
#include "frontend/optics/hologram_options.hpp"
#include "io/table_file.hpp"
#include "optics/resample.hpp"
#include "optics/soften.hpp"

namespace coldfield::frontend {
namespace {

using optics::Pair;
using optics::Size;

constexpr Index max_pattern_planes = 64;
// Without a signal region, it is the rectangle where the target passes this share of its peak, and a margin.
constexpr double faint_share = 1e-3;
constexpr double margin_spots = 4;

// The whole focal plane, with the target's origin at an offset.
struct FocalPlane {
  const optics::Lens& lens;
  bool physical;
  Pair<double> offset{};  // in pixels

  FocalPlane(const optics::Lens& lens, bool physical, const std::string& offset_text)
      : lens(lens), physical(physical) {
    const std::vector<std::string> items = expr::list_items("--offset", offset_text, 2);
    for (int axis = 0; axis < 2; ++axis)
      offset[axis] = parse_extent("--offset", items[axis], physical) / lens.focal_pixel(axis);
  }

  std::string reach() const {
    return cat("the field, which reaches ", lens.padded.x * lens.focal_pixel(0) / 2, " in x and ",
               lens.padded.y * lens.focal_pixel(1) / 2, " in y", physical ? " (metres)" : " (pixels)");
  }

  Image sample(const std::string& formula, const std::vector<std::string>& parameters, double z) const {
    expr::Scope scope(3, physical ? Units{.mass = 1} : Units{});
    scope.define_all(parameters);
    expr::Expression shape = expr::parse(formula, scope)
                                 .real("an intensity")
                                 .substitute(expr::Op::z, z)
                                 .substitute(expr::Op::t, 0.0);
    Box box{2};
    for (int axis = 0; axis < 2; ++axis) {
      const int points = lens.padded[axis];
      box.points[axis] = points;
      box.length[axis] = points * lens.focal_pixel(axis);
      const double shift = (points % 2 * 0.5 - offset[axis]) * lens.focal_pixel(axis);
      shape = shape.substitute(expr::coordinate(axis), expr::Expression(expr::coordinate(axis)) + shift);
    }
    Image image(lens.padded.x, lens.padded.y);
    expr::Sampler(shape, box, Device::cpu).sample(0, image.values.data());
    if (!std::ranges::all_of(image.values, [](double value) { return std::isfinite(value); })) {
      fail("it is NaN or infinite somewhere in ", reach(), "; guard it with where()");
    }
    return image;
  }

  // `pitch` is the size of the image's pixels, in focal ones.
  Image place(const Image& image, Pair<double> pitch) const {
    const Size size{static_cast<int>(image.width), static_cast<int>(image.height)};
    Pair<std::vector<double>> at;
    for (int axis = 0; axis < 2; ++axis) {
      at[axis] = evenly_spaced(middle(size)[axis] - (middle(lens.padded)[axis] + offset[axis]) / pitch[axis],
                               1 / pitch[axis], lens.padded[axis]);
    }
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) {
        const bool inside =
            x > at.x.front() - 1 && x < at.x.back() + 1 && y > at.y.front() - 1 && y < at.y.back() + 1;
        if (image(x, y) > 0 && !inside)
          fail("the image sticks out of ", reach(), "; lower --offset or --image-pixel");
      }
    }
    return optics::resample(image, at.x, at.y, optics::Interpolation::linear);
  }
};

// Grows to hold the pixels of an image that pass a level.
struct Bounds {
  Size low{Image::max_side * 4, Image::max_side * 4};
  Size high{0, 0};

  void include(const Image& image, double level) {
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x) {
        if (!(image(x, y) > level)) continue;
        low = {std::min(low.x, x), std::min(low.y, y)};
        high = {std::max(high.x, x + 1), std::max(high.y, y + 1)};
      }
    }
  }
};

double metres_in(const std::string& unit, bool physical) {
  const std::string name = lower_case(unit);
  if (name.empty() || (!physical && (name == "px" || name.starts_with("pixel")))) return 1;
  return parse_extent("a column's unit", "1" + unit, physical);
}

// The places of x, y, z and the weight, or -1.
std::array<int, 4> spot_columns(const io::Table& table) {
  const auto count = static_cast<int>(table.columns.size());
  if (table.names.empty()) {
    if (count < 2 || count > 3)
      fail("it has ", count, " columns and no header; name them with x, y, z and weight");
    return {0, 1, -1, count == 3 ? 2 : -1};
  }
  const std::array places{table.find({"x"}), table.find({"y"}), table.find({"z"}),
                          table.find({"weight", "w", "power", "intensity"})};
  if (places[0] < 0 || places[1] < 0)
    fail("its columns are ", join(table.names, ", "), "; name two of them x and y");
  for (int column = 0; column < count; ++column) {
    const std::string& name = table.names[column];
    if (std::ranges::count(places, column) > 0 || name.empty() || name == "id" || name == "index") continue;
    fail("the column '", name, "' is unknown or stands twice; use x, y, z, weight and id");
  }
  return places;
}

}  // namespace

TargetOptions::TargetOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("The target");
  const auto spots =
      tool.option("--spots", &spots_, "A table with columns x, y and maybe z and weight").placeholder("CSV");
  const auto image =
      tool.option("--image", &images_, "An intensity: PNG, TIFF or FILE:/name; repeat for planes")
          .placeholder("IMAGE")
          .excludes(spots);
  tool.option("--expr", &formula_, "An intensity in x, y, z, r and theta")
      .placeholder("FORMULA")
      .excludes(spots)
      .excludes(image);
  tool.option("--param", &parameters_, "A name for the formulas").placeholder("NAME=VALUE");
  tool.option("--offset", &offset_, "The target's origin, from the zeroth order").placeholder("X,Y");
  tool.option("--planes", &planes_, "Distances behind the focus").placeholder("Z1,Z2").excludes(spots);
  tool.option("--image-pixel", &image_pixel_, "The pitch of images (default: a focal pixel)")
      .placeholder("LENGTH")
      .excludes(spots);
  const auto signal = tool.option("--signal", &signal_, "Where the light must match, such as 'r < 50'")
                          .placeholder("FORMULA")
                          .excludes(spots);
  tool.option("--signal-image", &signal_image_, "The same, where an image is not black")
      .placeholder("IMAGE")
      .excludes(spots)
      .excludes(signal);
  tool.option("--blur", &blur_, "Sigma of a Gaussian (auto: only for edges that no lens can make)")
      .placeholder("LENGTH")
      .excludes(spots);
  tool.option("--efficiency", &efficiency_, "The share of light to aim for there")
      .within(0.01, 1)
      .excludes(spots);
}

std::vector<optics::Spot> TargetOptions::read_spots(const optics::Lens& lens, bool physical) const {
  const FocalPlane plane(lens, physical, offset_);
  const io::Table table = io::read_table(spots_);
  tool_.record_input(spots_);
  return in_context(spots_, [&] {
    const std::array<int, 4> columns = spot_columns(table);
    if (std::ssize(table.lines) > optics::max_spots)
      fail("it has over ", optics::max_spots, " spots; use --image");
    std::array<double, 4> units{1, 1, 1, 1};
    for (int axis = 0; axis < 3 && !table.units.empty(); ++axis) {
      if (columns[axis] >= 0) units[axis] = metres_in(table.units[columns[axis]], physical);
    }
    std::vector<optics::Spot> spots;
    std::map<std::array<double, 3>, Index> line_of;
    for (std::size_t row = 0; row < table.lines.size(); ++row) {
      const auto cell = [&](int which, double otherwise) {
        return columns[which] < 0 ? otherwise : table.columns[columns[which]][row] * units[which];
      };
      const optics::Spot spot{cell(0, 0) / lens.focal_pixel(0) + plane.offset.x,
                              cell(1, 0) / lens.focal_pixel(1) + plane.offset.y, cell(2, 0), cell(3, 1)};
      const Index line = table.lines[row];
      if (2 * std::abs(spot.x) > lens.padded.x || 2 * std::abs(spot.y) > lens.padded.y) {
        fail("line ", line, ": the spot lies outside ", plane.reach(),
             "; move it, or check --offset and the units");
      }
      if (spot.weight < 0) fail("line ", line, ": the weight is negative; give a share of the power");
      if (spot.weight == 0) continue;
      if (const auto [earlier, is_new] = line_of.emplace(std::array{spot.x, spot.y, spot.z}, line); !is_new) {
        fail("lines ", earlier->second, " and ", line, " are the same spot; keep one");
      }
      spots.push_back(spot);
    }
    if (spots.empty()) fail("the target is empty; give some spot a weight above 0");
    if (std::ssize(planes_of(spots)) > optics::max_spot_planes)
      fail("it has over ", optics::max_spot_planes, " different z; round them");
    return spots;
  });
}

optics::SmoothTarget TargetOptions::read_pattern(const optics::Modulator& modulator, bool physical) const {
  const optics::Lens& lens = modulator.lens;
  if (formula_.empty() && images_.empty()) fail("there is no target; give --spots, --image or --expr");
  const FocalPlane plane(lens, physical, offset_);
  optics::SmoothTarget target{.efficiency = efficiency_};
  for (const std::string& item : split(planes_, ','))
    target.planes.push_back(parse_extent("--planes", item, physical));
  if (std::ssize(target.planes) > max_pattern_planes)
    fail("--planes has over ", max_pattern_planes, " planes; use fewer");
  require_memory(Device::cpu, 16.0 * static_cast<double>(area(lens.padded) * (std::ssize(target.planes) + 1)),
                 "the target");
  Pair<double> pitch{1, 1};
  for (int axis = 0; axis < 2 && !image_pixel_.empty(); ++axis) {
    pitch[axis] =
        parse_extent("--image-pixel", expr::list_items("--image-pixel", image_pixel_, 2)[axis], physical) /
        lens.focal_pixel(axis);
    if (!(pitch[axis] > 0)) fail("--image-pixel must be positive");
  }

  std::vector<Image> pages;
  for (const std::string& source : images_)
    std::ranges::move(read_stack(tool_, source).pages, std::back_inserter(pages));
  if (!images_.empty() && pages.size() != target.planes.size()) {
    fail("there are ", pages.size(), " target images, but --planes lists ", target.planes.size(),
         "; give one distance for each");
  }
  const Image drawn_signal = signal_image_.empty()
                                 ? Image()
                                 : plane.place(read_image(tool_, "--signal-image", signal_image_), pitch);
  std::vector<Image> wholes;
  Bounds bounds;
  for (std::size_t k = 0; k < target.planes.size(); ++k) {
    const double z = target.planes[k];
    Image whole = pages.empty() ? in_context("--expr", [&] { return plane.sample(formula_, parameters_, z); })
                                : plane.place(pages[k], pitch);
    const Image signal = signal_.empty()
                             ? drawn_signal
                             : in_context("--signal", [&] { return plane.sample(signal_, parameters_, z); });
    double peak = 0;
    for (Index i = 0; i < whole.size(); ++i) {
      if (signal.size() > 0 && signal.values[i] <= 0) whole.values[i] = NAN;
      if (whole.values[i] < 0)
        fail("the target is negative in places; an intensity cannot be, so clip it at 0");
      peak = std::max(peak, whole.values[i]);
    }
    if (peak == 0)
      fail("the target is empty: it has no light in the signal region within ", plane.reach(),
           "; check its size and --offset");
    bounds.include(whole, signal.size() > 0 ? -1 : faint_share * peak);
    wholes.push_back(std::move(whole));
  }

  Pair<std::vector<double>> at;
  for (int axis = 0; axis < 2; ++axis) {
    const int margin = signal_.empty() && signal_image_.empty()
                           ? static_cast<int>(margin_spots * lens.spot_pixels(axis))
                           : 0;
    const int low = std::max(bounds.low[axis] - margin, 0);
    target.window.first[axis] = low - middle(lens.padded)[axis];
    target.window.size[axis] = std::min(bounds.high[axis] + margin, lens.padded[axis]) - low;
    at[axis] = evenly_spaced(low, 1, target.window.size[axis]);
  }
  for (const Image& whole : wholes)
    target.intensities.push_back(optics::resample(whole, at.x, at.y, optics::Interpolation::linear));

  Pair<double> blur{};
  const bool sharp = std::ranges::any_of(target.intensities, optics::has_sharp_edges);
  for (int axis = 0; axis < 2; ++axis) {
    blur[axis] = lower_case(blur_) != "auto"
                     ? parse_extent("--blur", expr::list_items("--blur", blur_, 2)[axis], physical) /
                           lens.focal_pixel(axis)
                 : sharp ? optics::sharpest_edge(modulator, axis)
                         : 0;
    if (blur[axis] < 0 || blur[axis] > lens.padded[axis])
      fail("--blur must lie between 0 and the size of the field");
  }
  if (blur.x + blur.y > 0) {
    for (Image& image : target.intensities) image = optics::blurred(image, blur);
    tool_.note(cat("The target is blurred with sigma ", rounded(blur.x * lens.focal_pixel(0), 3),
                   "; --blur sets it"));
  }
  tool_.resolve("--blur", cat(exact(blur.x * lens.focal_pixel(0)), ",", exact(blur.y * lens.focal_pixel(1))));
  return target;
}

}  // namespace coldfield::frontend
