#include <algorithm>

#include "core/error.hpp"
#include "frontend/gpe/shape_fields.hpp"
#include "frontend/gpe/shapes.hpp"
#include "frontend/gpe/term_file.hpp"

namespace coldfield::frontend {
namespace {

std::string component(int axis) { return cat("A", axis_names[axis]); }

Terms components(const ShapeContext& context, const std::string& option, const std::string& text,
                 const std::vector<std::string>& formulas) {
  Terms terms;
  for (int axis = 0; axis < std::ssize(formulas); ++axis) {
    if (!formulas[axis].empty()) terms.push_back(context.term(component(axis), option, text, formulas[axis]));
  }
  return terms;
}

// The datasets that the sources name.
std::vector<std::string> dataset_names(cli::Tool& tool, const std::vector<std::string>& sources) {
  std::vector<std::string> names;
  for (const std::string& source : sources) {
    auto items = split(source, ',');
    const auto is_dataset = [](const std::string& item) { return item.find(":/") != std::string::npos; };
    if (!std::ranges::all_of(items, is_dataset)) items = {source};
    for (const std::string& item : items) {
      const io::DatasetPath path(item);
      const io::Group root = tool.open_input(path.file);
      const std::string folder = path.name.ends_with('/') ? path.name : path.name + "/";
      const std::size_t before = names.size();
      for (int axis = 0; axis < 3; ++axis) {
        if (root.has(folder + component(axis))) names.push_back(cat(path.file, ":", folder, component(axis)));
      }
      if (names.size() == before) names.push_back(item);
    }
  }
  return names;
}

}  // namespace

// The rate is a parameter of its own, so that evolve can change or scan it.
Terms rotating_frame(const ShapeContext& context, const std::string& text) {
  context.require_dims("--rotation", 2);
  const ShapeFields fields("--rotation", text, {"rate"}, context.scope);
  fields.formula("rate", dimension::frequency);  // checks it
  Term term =
      context.term("Omega", "--rotation", text, context.grid.units.is_si() ? "2*pi*rotation" : "rotation");
  term.parameters.push_back(cat("rotation=(", fields.text("rate"), ")"));
  return {term};
}

Terms uniform_field(const ShapeContext& context, const std::string& text, bool landau) {
  context.require_dims("--uniform", 2);
  const bool tilted = context.grid.dims == 3 && split(text, ',').size() > 1;
  const ShapeFields fields("--uniform", text, tilted ? axis_fields("b", 3) : std::vector<std::string>{"bz"},
                           context.scope);
  // B is given as its cyclotron frequency B/m.
  const auto times = [&](const std::string& name, const std::string& coordinate) {
    if (!tilted && name != "bz") return std::string("0");
    return cat("mass*", fields.formula(name, dimension::frequency), "*", coordinate);
  };
  const std::string label = landau ? text + " (Landau)" : text;
  if (landau)
    return components(
        context, "--uniform", label,
        {cat(times("by", "z"), "-", times("bz", "y")), tilted ? cat("-", times("bx", "z")) : ""});
  const auto half = [](const std::string& a, const std::string& b) { return cat("(", a, "-", b, ")/2"); };
  return components(context, "--uniform", label,
                    {half(times("by", "z"), times("bz", "y")), half(times("bz", "x"), times("bx", "z")),
                     tilted ? half(times("bx", "y"), times("by", "x")) : ""});
}

Terms poloidal_rotation(const ShapeContext& context, const std::string& text) {
  context.require_dims("--poloidal", 3);
  const ShapeFields fields("--poloidal", text, {"rate", "radius"}, context.scope);
  const std::string rate = "mass*" + fields.formula("rate", dimension::frequency);
  return components(context, "--poloidal", text,
                    {cat("-", rate, "*z*cos(theta)"), cat("-", rate, "*z*sin(theta)"),
                     cat(rate, "*(r-", fields.size("radius"), ")")});
}

Terms ring_rotation(const ShapeContext& context, const std::string& text) {
  context.require_dims("--ring-rotation", 3);
  const ShapeFields fields("--ring-rotation", text, {"rate", "zmax"}, context.scope);
  const std::string rate = "mass*" + fields.formula("rate", dimension::frequency);
  const std::string half_height = literal(context.grid.length.z / 2, dimension::length, context.grid.units);
  const std::string radial = cat(rate, "*(z+", fields.formula("zmax", dimension::length, half_height), ")");
  return components(context, "--ring-rotation", text,
                    {radial + "*cos(theta)", radial + "*sin(theta)", rate + "*r"});
}

Terms flux_tube(const ShapeContext& context, const std::string& text) {
  context.require_dims("--tube", 3);
  const ShapeFields fields("--tube", text, {"peak", "width", "x", "y"}, context.scope);
  return components(context, "--tube", text,
                    {"", "",
                     cat(fields.formula("peak", dimension::momentum), "*exp(-", fields.radial_offset(), "^2/",
                         fields.size("width"), "^2)")});
}

Terms sinusoidal_shear(const ShapeContext& context, const std::string& text) {
  context.require_dims("--shear", 2);
  const ShapeFields fields("--shear", text, {"peak", "wavelength"}, context.scope);
  const std::string wavelength =
      fields.size("wavelength", literal(context.grid.length.y, dimension::length, context.grid.units));
  return components(context, "--shear", text,
                    {cat(fields.formula("peak", dimension::momentum), "*sin(2*pi/", wavelength, "*y)")});
}

Terms imported_gauge(cli::Tool& tool, const ShapeContext& context, const std::vector<std::string>& sources,
                     const std::string& scale) {
  const Grid& grid = context.grid;
  const auto names = dataset_names(tool, sources);
  Terms terms;
  for (int i = 0; i < std::ssize(names); ++i) {
    const io::Dataset dataset = open_import(tool, names[i], grid, context.grid_path);
    io::Extents stacked = grid.extents();
    stacked.insert(stacked.begin(), grid.dims);
    if (dataset.extents() == stacked) {
      const Buffer<double> all = dataset.read_finite<double>();
      for (int axis = 0; axis < grid.dims; ++axis) {
        expr::Array array{grid.points, {Device::cpu, all.span().subspan(axis * grid.size(), grid.size())}};
        terms.push_back(context.array_term(component(axis), names[i],
                                           std::make_shared<expr::Array>(std::move(array)), scale));
      }
      continue;
    }
    // A dataset called Ax, Ay or Az is that component. Others count in x, y, z order.
    const std::string leaf = lower_case(names[i].substr(names[i].rfind('/') + 1));
    const bool named = leaf == "ax" || leaf == "ay" || leaf == "az";
    if (!named && std::ssize(names) != grid.dims) {
      fail("--from: which component is ", names[i], "? Call it Ax, Ay or Az, or give all ", grid.dims,
           " in x, y, z order");
    }
    terms.push_back(
        context.array_term(component(named ? leaf[1] - 'x' : i), names[i], read_array(dataset, grid), scale));
  }
  return terms;
}

}  // namespace coldfield::frontend
