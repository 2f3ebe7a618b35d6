#include "frontend/gpe/imports.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/error.hpp"
#include "expr/formula_file.hpp"
#include "expr/parser.hpp"
#include "expr/quantity.hpp"
#include "fft/box_resample.hpp"
#include "frontend/gpe/state_file.hpp"
#include "gpe/initial_state.hpp"
#include "gpe/observables.hpp"
#include "io/foreign_array.hpp"
#include "io/grid_file.hpp"
#include "io/table_file.hpp"
#include "io/text_array.hpp"

namespace coldfield::frontend {
namespace {

using expr::FormulaFile;
using io::names_dataset;

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

// The sources in a list, unless the commas belong to one name.
std::vector<std::string> items_of(const std::string& source) {
  const std::vector<std::string> items = split(source, ',');
  const bool datasets = std::ranges::all_of(items, names_dataset);
  return !is_file(source) && (datasets || !names_dataset(source)) ? items : std::vector{source};
}

bool holds_formulas(const std::string& source) {
  if (names_dataset(source)) return false;
  std::string start(std::size_t{1} << 16, '\0');
  start.resize(io::open_text(source).read(start.data(), std::ssize(start)).gcount());
  return FormulaFile::looks_like(start);
}

// GPUE writes NAME_STEP and NAMEi_STEP, and reads wfc_load and wfci_load.
std::string imaginary_partner(const std::string& path) {
  const std::size_t mark = path.find_last_of("_/");
  const bool fits = !names_dataset(path) && mark != std::string::npos && path[mark] == '_';
  const std::string partner = fits ? std::string(path).insert(mark, "i") : "";
  return is_file(partner) ? partner : "";
}

// Ax for the dataset Ax, and for the files Ax.txt, Ax_0 and Axgauge.
std::optional<int> named_component(const std::string& source) {
  std::string leaf = lower_case(source.substr(source.rfind('/') + 1));
  if (!names_dataset(source))
    leaf.resize(std::min({leaf.size(), leaf.find_first_of("._"), leaf.find("gauge")}));
  return leaf == "ax" || leaf == "ay" || leaf == "az" ? std::optional(leaf[1] - 'x') : std::nullopt;
}

std::string component(int axis) { return cat("A", axis_names[axis]); }

std::shared_ptr<const expr::Array> as_array(const Grid& grid, Buffer<double> values) {
  return std::make_shared<expr::Array>(expr::Array{grid.points, std::move(values)});
}

// The names that GPUE works out from its grid. A missing axis lies at 0.
std::vector<FormulaFile::Definition> grid_names(const Grid& grid) {
  const double unit = grid.units.scale(dimension::length);
  std::vector<FormulaFile::Definition> names;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = axis_names[axis];
    if (axis >= grid.dims) {
      names.push_back({name, "0"});
      continue;
    }
    names.push_back({name + "Max", exact(grid.length[axis] * unit / 2)});
    names.push_back({"d" + name, exact(grid.spacing(axis) * unit)});
  }
  return names;
}

// The share of the norm in the edges of an axis.
double edge_share(const Buffer<Complex>& psi, const Grid& grid, int axis) {
  const Index count = grid.points[axis];
  const Index width = gpe::edge_points(count);
  const Index stride = grid.shape().stride(axis);
  double share = 0;
  for (Index first = 0; first < psi.size(); first += stride) {
    const Index place = first / stride % count;
    if (place >= width && place < count - width) continue;
    for (Index i = first; i < first + stride; ++i) share += abs2(psi[i]);
  }
  return share * grid.cell_volume();
}

}  // namespace

Importer::Importer(cli::Tool& tool, const cli::Option& from, bool for_states) : tool_(tool) {
  tool.option("--axes", &axes_, "The order of the dataset's axes, if it is not zyx")
      .placeholder("ORDER")
      .needs(from);
  tool.option("--entry", &entry_, "Take this frame or component of it; -1 is the last")
      .placeholder("N")
      .needs(from);
  if (!for_states) return;
  const auto resample = tool.option("--resample", &resample_, "Take a state from another grid").needs(from);
  tool.option("--max-loss", &max_loss_, "The share of its norm that may not fit")
      .within(0, 1)
      .needs(resample);
}

template <class T>
std::vector<Buffer<T>> Importer::read(const Grid& grid, const std::string& owner, const std::string& source,
                                      Index stack) const {
  std::vector<Buffer<T>> arrays;
  if (!names_dataset(source)) {
    if (!axes_.empty() || !entry_.empty())
      fail("--axes and --entry are for HDF5 datasets; write '", source, "' with x fastest");
    std::ifstream text = io::open_text(source);
    require_memory(Device::cpu, static_cast<double>(grid.size()) * (sizeof(T) + 8), "reading " + source);
    Buffer<double> values(Device::cpu, grid.size());
    in_context(source, [&] { io::parse_text_array(text, values.span(), grid.points.x); });
    tool_.record_input(source);
    if constexpr (std::is_same_v<T, double>) {
      arrays.push_back(std::move(values));
    } else {
      arrays.emplace_back(Device::cpu, grid.size());
      for (Index i = 0; i < grid.size(); ++i) arrays[0][i] = {values[i], 0};
    }
    return arrays;
  }

  const io::DatasetPath path(source);
  const io::Group root = tool_.open_input(path.file);
  if (!std::is_same_v<T, double>) require_whole_phase(root, "an imported state");
  if (io::has_grid(root) && !std::is_same_v<T, double> && !io::read_grid(root).matches(grid)) {
    fail("the grids do not match: '", path.file, "' has ", io::read_grid(root).describe(), ", but '", owner,
         "' has ", grid.describe(), "; give --resample to move the state to the new grid");
  }
  if (io::has_grid(root)) io::require_grid(root, grid, owner);
  const io::ForeignArray array(root, root.dataset(path.name), grid, axes_);
  if (!array.remark().empty()) tool_.note(cat(source, ": ", array.remark()));
  const Index entries = array.entries();
  if (entry_.empty() && (entries == 0 || entries == stack)) {
    for (Index entry = 0; entry < std::max<Index>(entries, 1); ++entry)
      arrays.push_back(array.read<T>(entry));
    return arrays;
  }
  if (entry_.empty())
    fail(source, " has the shape of ", entries, " arrays on the grid; choose one with --entry");
  const Index entry = in_context("--entry", [&] { return parse_integer(entry_); });
  const Index count = std::max<Index>(entries, 1);
  if (entry < -count || entry >= count) fail("--entry must lie within 0 to ", count - 1, " for ", source);
  arrays.push_back(array.read<T>((entry + count) % count));
  return arrays;
}

Terms Importer::formulas(const ShapeContext& context, const std::string& path,
                         const std::vector<std::string>& targets, const std::string& factor) const {
  std::set<std::string> given;
  expr::Scope base(context.grid.dims, context.grid.units);
  for (const std::string& parameter : context.parameters) {
    for (const std::string& name : expr::parse_definitions(parameter, base)) given.insert(name);
  }
  tool_.record_input(path);
  return in_context(path, [&] {
    std::ifstream text = io::open_text(path);
    const FormulaFile file(io::read_text(text, FormulaFile::max_bytes), grid_names(context.grid), given);
    Terms terms;
    for (const std::string& target : targets) {
      const auto steps = file.leading_to(target);
      if (steps.empty()) continue;
      expr::Scope scope = base;
      Term term{target, path, cat(factor, "*(", steps.back().formula, ")"), context.parameters};
      for (const auto& step : steps) {
        in_context(cat("line ", step.line),
                   [&] { scope.define(step.name, expr::parse(step.formula, scope)); });
        if (&step != &steps.back()) term.parameters.push_back(cat(step.name, "=", step.formula));
      }
      // GPUE's V needs all three components of A, so its 2D files have Az = 0.
      if (target == "V" || !scope.find(target).re.equals(0)) terms.push_back(term);
    }
    if (std::ranges::all_of(targets, [&](const std::string& name) { return file.leading_to(name).empty(); }))
      fail("it has no line that starts '", join(targets, " =' or '"), " ='; add one, and mind the capital");
    return terms;
  });
}

Term Importer::potential(const ShapeContext& context, const std::string& source,
                         const std::string& scale) const {
  if (holds_formulas(source))
    return formulas(context, source, {"V"}, context.factor_term("V", "--scale", scale).formula).front();
  auto arrays = read<double>(context.grid, context.grid_path, source);
  return context.array_term("V", source, as_array(context.grid, std::move(arrays[0])), scale);
}

Terms Importer::gauge(const ShapeContext& context, const std::vector<std::string>& sources,
                      const std::string& scale) const {
  const Grid& grid = context.grid;
  Terms terms;
  std::vector<std::string> names;
  for (const std::string& source : sources) {
    for (const std::string& item : items_of(source)) {
      const std::size_t before = names.size();
      if (holds_formulas(item)) {
        // GPUE has p^2/2m + A.p + m A^2/2 = (p + m A)^2/2m.
        const std::string factor = "-mass*" + context.factor_term("Ax", "--scale", scale).formula;
        for (Term& term : formulas(context, item, {"Ax", "Ay", "Az"}, factor))
          terms.push_back(std::move(term));
        continue;
      }
      if (names_dataset(item)) {
        const io::DatasetPath path(item);
        const io::Group root = tool_.open_input(path.file);
        const std::string folder = path.name.ends_with('/') ? path.name : path.name + "/";
        for (int axis = 0; axis < 3; ++axis) {
          if (root.has(folder + component(axis)))
            names.push_back(cat(path.file, ":", folder, component(axis)));
        }
      } else if (!tool_.given("--scale")) {
        fail("is '", item, "' a velocity of GPUE's, or the momentum in p - A? Give --scale=-m, or --scale 1");
      }
      if (names.size() == before) names.push_back(item);
    }
  }
  for (int i = 0; i < std::ssize(names); ++i) {
    auto arrays = read<double>(grid, context.grid_path, names[i], grid.dims);
    const std::optional<int> named = named_component(names[i]);
    if (arrays.size() == 1 && !named && std::ssize(names) != grid.dims) {
      fail("--from: which component is ", names[i], "? Call it Ax, Ay or Az, or give all ", grid.dims,
           " in x, y, z order");
    }
    for (int entry = 0; entry < std::ssize(arrays); ++entry) {
      const int axis = arrays.size() > 1 ? entry : named.value_or(i);
      if (axis >= grid.dims && std::ranges::count(arrays[entry].span(), 0.0) == grid.size()) continue;
      terms.push_back(
          context.array_term(component(axis), names[i], as_array(grid, std::move(arrays[entry])), scale));
    }
  }
  return terms;
}

Buffer<Complex> Importer::read_state(const Grid& grid, const std::string& owner,
                                     const std::string& source) const {
  std::vector<std::string> parts = items_of(source);
  if (parts.size() > 2) fail("--from takes one array, or two as REAL,IMAGINARY");
  if (const std::string partner = imaginary_partner(parts[0]); parts.size() == 1 && !partner.empty()) {
    tool_.note("the imaginary part is " + partner);
    parts.push_back(partner);
  }
  if (parts.size() == 1) return std::move(read<Complex>(grid, owner, parts[0])[0]);
  const auto re = read<double>(grid, owner, parts[0]);
  const auto im = read<double>(grid, owner, parts[1]);
  Buffer<Complex> psi(Device::cpu, grid.size());
  for (Index i = 0; i < psi.size(); ++i) psi[i] = {re[0][i], im[0][i]};
  return psi;
}

Buffer<Complex> Importer::state(const ShapeContext& context, const std::string& source) const {
  const Grid& grid = context.grid;
  if (!resample_) return read_state(grid, context.grid_path, source);
  const std::string first = items_of(source).front();
  const std::string path = names_dataset(first) ? io::DatasetPath(first).file : first;
  if (!names_dataset(first) || !io::has_grid(tool_.open_input(path)))
    fail("--resample needs FILE:/psi of a state file; first import '", path,
         "' on the grid that it was made on");
  const Grid old = io::read_grid(tool_.open_input(path));
  if (old.dims != grid.dims || old.units.is_si() != grid.units.is_si()) {
    fail("'", path, "' has ", old.describe(),
         "; resample it to a grid with the same axes and system of units");
  }
  Buffer<Complex> psi = read_state(old, path, source);
  in_context(source, [&] { gpe::normalise(psi.span(), old); });
  for (int axis = 0; axis < grid.dims; ++axis) {
    if (grid.length[axis] <= old.length[axis] * (1 + 1e-9)) continue;
    if (const double share = edge_share(psi, old, axis); share > 10 * max_loss_) {
      fail(source, " has ", rounded(share, 2), " of its norm at the edges of ", axis_names[axis],
           ", so it would end in a step in a longer box; keep that length, or raise --max-loss");
    }
  }
  require_memory(Device::cpu, 2.0 * sizeof(Complex) * static_cast<double>(std::max(old.size(), grid.size())),
                 "resampling");
  psi = fft::resample(std::move(psi), old, grid);
  const double change = gpe::normalise(psi.span(), grid) - 1;
  if (std::abs(change) > max_loss_) {
    fail(rounded(std::abs(change), 2), " of the norm of ", source, " does not fit ", grid.describe(),
         "; use a finer grid or a larger box, or raise --max-loss");
  }
  tool_.note(cat("resampled from ", old.describe(), ", which changed the norm by ", rounded(change, 2)));
  return psi;
}

}  // namespace coldfield::frontend
