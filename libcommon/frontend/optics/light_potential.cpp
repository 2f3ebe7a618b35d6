#include "frontend/optics/light_potential.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "expr/quantity.hpp"
#include "frontend/optics/light_files.hpp"
#include "io/foreign_array.hpp"
#include "optics/dipole.hpp"
#include "optics/resample.hpp"

namespace coldfield::frontend {
namespace {

// Planes of light, as a camera or a propagation gave them.
struct Picture {
  std::vector<Image> planes;
  optics::Pair<double> pixel{};
  optics::Pair<double> corner{};  // the place of the first pixel
  std::vector<double> depths{0};
  std::optional<double> wavelength;
};

Picture read_picture(cli::Tool& tool, const std::string& source, const std::string& pixel) {
  Picture picture{read_stack(tool, source).pages};
  const optics::Size size{static_cast<int>(picture.planes[0].width),
                          static_cast<int>(picture.planes[0].height)};
  const std::optional<io::Dataset> dataset =
      io::names_dataset(source) ? std::optional(tool.open_dataset(source)) : std::nullopt;
  const auto recorded = dataset && size.y > 1 ? recorded_pixel(*dataset) : std::nullopt;
  if (pixel.empty() && !recorded) fail("'", source, "' has no axes in metres; give --light-pixel");
  picture.pixel = pixel.empty() ? *recorded : parse_pixel("--light-pixel", pixel);
  for (int axis = 0; axis < 2; ++axis) {
    picture.corner[axis] =
        pixel.empty()
            ? dataset->scale(static_cast<int>(dataset->extents().size()) - 1 - axis)->read<double>()[0]
            : -middle(size)[axis] * picture.pixel[axis];
  }
  if (dataset) picture.wavelength = recorded_wavelength(*dataset);
  if (picture.planes.size() > 1) {
    const std::optional<io::Dataset> z = dataset ? dataset->scale(0) : std::nullopt;
    picture.depths = z ? z->read_finite<double>().to_vector() : std::vector<double>{};
    if (picture.depths.size() != picture.planes.size() ||
        std::ranges::adjacent_find(picture.depths, std::greater_equal()) != picture.depths.end()) {
      fail("'", source,
           "' has several planes but no ascending z axis; give one plane, or use propagate-light");
    }
  }
  return picture;
}

// The weight of each plane at a depth: linear between the two nearest.
std::pair<std::size_t, double> between(const std::vector<double>& depths, double z) {
  if (depths.size() == 1) return {0, 0};
  const double slack = 1e-9 * (depths.back() - depths.front());
  if (z < depths.front() - slack || z > depths.back() + slack) {
    fail("the grid needs the light at z = ", z, " m, but its planes span ", depths.front(), " to ",
         depths.back(), " m; propagate it further");
  }
  const std::size_t below = std::upper_bound(depths.begin() + 1, depths.end() - 1, z) - depths.begin() - 1;
  return {below, (z - depths[below]) / (depths[below + 1] - depths[below])};
}

}  // namespace

LightOptions::LightOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("The dipole potential of light along z (SI grids)");
  const auto light =
      tool.option("--light", &source_, "An intensity or a complex field: PNG, TIFF or FILE:/name")
          .placeholder("IMAGE");
  light.needs(tool.option("--light-power", &power_, "Of the whole picture, such as 5mW")
                  .placeholder("POWER")
                  .needs(light));
  tool.option("--light-wavelength", &wavelength_, "In vacuum (default: from the file)")
      .placeholder("LENGTH")
      .needs(light);
  tool.option("--light-pixel", &pixel_, "The picture's pitch (default: from its axes)")
      .placeholder("DX,DY")
      .needs(light);
  tool.option("--light-center", &center_, "The place in the picture that meets the grid's origin")
      .placeholder("X,Y")
      .needs(light);
  tool.option("--magnification", &magnification_, "Size at the atoms over size in the picture").needs(light);
  tool.option("--polarizability", &polarizability_, "In atomic units (default: from the species)")
      .placeholder("X")
      .needs(light);
}

Term LightOptions::term(const ShapeContext& context) const {
  const Grid& grid = context.grid;
  if (!grid.units.is_si()) fail("--light needs an SI grid; make one with gen-grid --species");
  if (magnification_ == 0) fail("--magnification must not be 0");
  const Picture picture = in_context("--light", [&] { return read_picture(tool_, source_, pixel_); });
  const auto wavelength =
      wavelength_.empty() ? picture.wavelength : parse_positive_length("--light-wavelength", wavelength_);
  if (!wavelength && polarizability_.empty()) fail("--light: give --light-wavelength, or --polarizability");
  const double polarizability = polarizability_.empty()
                                    ? optics::alkali_polarizability(grid.units.species, *wavelength)
                                    : expr::parse_number("--polarizability", polarizability_);
  tool_.resolve("--polarizability", exact(polarizability));

  const double metres = grid.units.scale(dimension::length);
  optics::Pair<std::vector<double>> at;
  for (int axis = 0; axis < 2; ++axis) {
    const double centre = expr::parse_number(
        "--light-center", expr::list_items("--light-center", center_, 2)[axis], dimension::length);
    const double pixels = metres / magnification_ / picture.pixel[axis];
    at[axis] =
        evenly_spaced((centre - picture.corner[axis]) / picture.pixel[axis] + grid.position(axis, 0) * pixels,
                      grid.spacing(axis) * pixels, grid.points[axis]);
  }
  // Light may leave the picture away from the focus, so the fullest plane holds the power.
  double total = 0;
  std::vector<Image> planes;
  for (const Image& plane : picture.planes) {
    total = std::max(total, std::reduce(plane.values.begin(), plane.values.end()));
    planes.push_back(optics::resample(plane, at.x, at.y, optics::Interpolation::lanczos));
  }
  if (std::ranges::none_of(planes, [](const Image& plane) { return std::ranges::max(plane.values) > 0; }) ||
      total <= 0) {
    fail("--light: none of it falls on the grid; check --light-center, --magnification and the pitch");
  }

  const double per_watt = optics::potential_per_intensity(polarizability) /
                          (total * picture.pixel.x * picture.pixel.y * square(magnification_));
  Buffer<double> values(Device::cpu, grid.size());
  for (Index k = 0; k < grid.points.z; ++k) {
    // Depths scale as the square of the magnification.
    const auto [below, share] =
        between(picture.depths, grid.position(2, k) * metres / square(magnification_));
    const Image& upper = planes[std::min(below + 1, planes.size() - 1)];
    for (Index i = 0; i < upper.size(); ++i) {
      values[k * upper.size() + i] = per_watt * std::lerp(planes[below].values[i], upper.values[i], share);
    }
  }
  Term term = context.factor_term("V", "--light-power", power_);
  term.label =
      cat("light ", source_, " of ", power_, " (polarisability ", rounded(polarizability, 4), " a.u.)");
  term.array = std::make_shared<expr::Array>(expr::Array{grid.points, std::move(values)});
  return term;
}

}  // namespace coldfield::frontend
