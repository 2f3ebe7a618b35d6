#include "frontend/optics/light_files.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "expr/quantity.hpp"
#include "io/foreign_array.hpp"
#include "optics/resample.hpp"

namespace coldfield::frontend {
namespace {

using optics::Pair;
using optics::Size;

constexpr Index max_distances = 100000;

std::optional<double> spacing_in_metres(const io::Dataset& dataset, int axis) {
  const std::optional<io::Dataset> scale = axis < 0 ? std::nullopt : dataset.scale(axis);
  if (!scale || scale->size() < 2 || !scale->has_attribute("units") || scale->text("units") != "m") return {};
  const Buffer<double> places = scale->read_finite<double>();
  const double spacing = (places[places.size() - 1] - places[0]) / static_cast<double>(places.size() - 1);
  return spacing > 0 ? std::optional(spacing) : std::nullopt;
}

std::vector<double> places(int first, int count, double pixel) {
  std::vector<double> values = evenly_spaced(first, 1, count);
  for (double& value : values) value *= pixel;
  return values;
}

}  // namespace

double parse_positive_length(const std::string& option, const std::string& text) {
  const double length = expr::parse_number(option, text, dimension::length);
  if (length < 1e-30 || length > 1e30) fail(option, " must be a positive length, such as 2um, not ", text);
  return length;
}

Pair<double> parse_pixel(const std::string& option, const std::string& text) {
  const std::vector<std::string> items = expr::list_items(option, text, 2);
  return {parse_positive_length(option, items[0]), parse_positive_length(option, items[1])};
}

Size parse_size(const std::string& option, const std::string& text) {
  std::string list = text;
  std::ranges::replace(list, 'x', ',');
  const std::vector<std::string> items = expr::list_items(option, list, 2);
  Size size{};
  for (int axis = 0; axis < 2; ++axis) {
    const Index count = in_context(option, [&] { return parse_integer(items[axis]); });
    if (count < 1 || count > Image::max_side)
      fail(option, " must lie within 1 to ", Image::max_side, ", not ", count);
    size[axis] = static_cast<int>(count);
  }
  return size;
}

std::vector<double> parse_distances(const std::string& option, const std::string& text) {
  const std::vector<std::string> range = split(text, ':');
  if (range.size() == 1) return expr::parse_numbers(option, text, dimension::length);
  const Index count = range.size() == 3 ? in_context(option, [&] { return parse_integer(range[2]); }) : 0;
  if (count < 2 || count > max_distances)
    fail(option, ": write FIRST:LAST:COUNT, with 2 to ", max_distances, " planes");
  const double first = expr::parse_number(option, range[0], dimension::length);
  const double last = expr::parse_number(option, range[1], dimension::length);
  std::vector<double> distances(count);
  for (Index i = 0; i < count; ++i)
    distances[i] = std::lerp(first, last, static_cast<double>(i) / static_cast<double>(count - 1));
  return distances;
}

void add_precision(cli::Tool& tool, std::string* precision, const std::string& help) {
  tool.option("--precision", precision, help).choices({"single", "double"});
}

Size plane_size(const io::Dataset& dataset) {
  io::Extents extents = dataset.extents();
  while (extents.size() > 2 && extents.back() == 1) extents.pop_back();
  const Index width = extents.empty() ? 0 : extents.back();
  const Index height = extents.size() > 1 ? extents[extents.size() - 2] : 1;
  if (dataset.size() == 0 || width == 0 || std::max(width, height) > Image::max_side) {
    fail(dataset.name(), " has the shape (", join(extents, ", "), "); use planes of 1 to ", Image::max_side,
         " pixels a side");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

std::optional<Pair<double>> recorded_pixel(const io::Dataset& dataset) {
  const int last = static_cast<int>(dataset.extents().size()) - 1;
  const auto x = spacing_in_metres(dataset, last);
  const auto y = plane_size(dataset).y == 1 ? x : spacing_in_metres(dataset, last - 1);
  return x && y ? std::optional(Pair<double>{*x, *y}) : std::nullopt;
}

std::optional<double> recorded_wavelength(const io::Dataset& dataset) {
  const bool known = dataset.has_attribute("wavelength") && dataset.number("wavelength") > 0;
  return known ? std::optional(dataset.number("wavelength")) : std::nullopt;
}

io::ImageStack read_stack(cli::Tool& tool, const std::string& source) {
  if (!io::names_dataset(source)) {
    io::ImageStack stack = io::read_images(source);
    tool.record_input(source);
    return stack;
  }
  const io::Dataset dataset = tool.open_dataset(source);
  const Size size = plane_size(dataset);
  const Buffer<Complex> values = dataset.read_finite<Complex>();
  const bool is_field = dataset.is_complex();
  io::ImageStack stack;
  for (Index start = 0; start < values.size(); start += area(size)) {
    Image& page = *in_context(dataset.name(), [&] { return &stack.add_page(size.x, size.y); });
    for (Index i = 0; i < page.size(); ++i)
      page.values[i] = is_field ? abs2(values[start + i]) : values[start + i].re;
  }
  return stack;
}

Image read_image(cli::Tool& tool, const std::string& option, const std::string& source, double* levels) {
  io::ImageStack stack = in_context(option, [&] { return read_stack(tool, source); });
  if (stack.pages.size() > 1) fail(option, ": '", source, "' has ", stack.pages.size(), " images; give one");
  if (levels != nullptr) *levels = stack.levels;
  return std::move(stack.pages[0]);
}

Axes::Axes(const io::Group& group, const std::vector<double>& xs, const std::vector<double>& ys,
           const std::string& units)
    : x(group.write("x", xs, units)), y(group.write("y", ys, units)) {}

Axes::Axes(const io::Group& group, Size first, Size size, Pair<double> pixel, const std::string& units,
           const std::vector<double>& planes)
    : Axes(group, places(first.x, size.x, pixel.x), places(first.y, size.y, pixel.y), units) {
  if (!planes.empty()) z = group.write("z", planes, units);
  if (z) z->make_scale();
  if (planes.size() == 1) z.reset();
}

void write_losses(const io::Group& root, const std::vector<double>& losses) {
  root.write("loss", losses)
      .attach_scale(0, root.write("iteration", evenly_spaced(0, 1, std::ssize(losses))));
}

}  // namespace coldfield::frontend
