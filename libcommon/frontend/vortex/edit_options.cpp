#include "frontend/vortex/edit_options.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/shape_fields.hpp"
#include "frontend/vortex/last_vortices.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

using vortex::Vortex;

constexpr double max_charge = 100;

// The value of one option, as numbers in kernel units.
class Values {
 public:
  Values(const std::string& option, const std::string& text, const std::vector<std::string>& names,
         const ShapeContext& context)
      : label_(cat(option, " ", text)),
        context_(context),
        fields_(option, text, names, context.scope, context.center) {}

  double number(const std::string& name, const Dimension& dimension) const {
    return expr::parse_quantity(label_, fields_.text(name), dimension, context_.scope);
  }
  double number_or(const std::string& name, double fallback) const {
    return fields_.has(name) ? number(name, {}) : fallback;
  }
  double coordinate(const std::string& name, int axis, bool required = true) const {
    const double value = required || fields_.has(name) ? number(name, dimension::length) : 0;
    const Grid& grid = context_.grid;
    if (2 * std::abs(value) > grid.length[axis]) {
      fail(label_, " lies outside the box, whose ", axis_names[axis], " ends at ",
           grid.units.show(grid.length[axis] / 2, dimension::length));
    }
    return value;
  }
  Index charge() const {
    const double value = number_or("charge", 1);
    if (value == 0 || value != std::round(value) || std::abs(value) > max_charge)
      fail(label_, ": the charge must be a whole number from -", max_charge, " to ", max_charge,
           ", and not 0");
    return static_cast<Index>(value);
  }
  int axis(int fallback) const {
    if (!fields_.has("along")) return fallback;
    for (int axis = 0; axis < context_.grid.dims; ++axis) {
      if (lower_case(fields_.text("along")) == axis_names[axis]) return axis;
    }
    fail(label_, ": along must name an axis of the grid");
  }

 private:
  std::string label_;
  const ShapeContext& context_;
  ShapeFields fields_;
};

// X,Y,CHARGE. Shapes take x and y by name only, so those in order get their names here.
Vortex parse_vortex(const std::string& option, const std::string& text, const ShapeContext& context,
                    std::vector<std::string> names) {
  context.require_dims(option, 2);
  std::vector<std::string> items = split(text, ',');
  if (items.size() > names.size()) fail(option, " takes ", join(names, ","), ", not ", text);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (items[i].find('=') == std::string::npos) items[i] = cat(names[i], "=", items[i]);
  }
  const Values values(option, join(items, ","), names, context);
  return {values.coordinate("x", 0), values.coordinate("y", 1), values.charge()};
}

vortex::Ring parse_ring(const std::string& text, const ShapeContext& context) {
  context.require_dims("--ring", 3);
  const Values values("--ring", text, {"radius", "charge", "x", "y", "z", "along"}, context);
  vortex::Ring ring{values.number("radius", dimension::length), {}, values.axis(2), values.charge()};
  const auto& sides = context.grid.length;
  if (!(ring.radius > 0 &&
        2 * ring.radius < std::min(sides[(ring.axis + 1) % 3], sides[(ring.axis + 2) % 3])))
    fail("--ring ", text, ": the radius must be positive, and under half the box's width");
  for (int axis = 0; axis < 3; ++axis) ring.centre[axis] = values.coordinate(axis_names[axis], axis, false);
  return ring;
}

vortex::Soliton parse_soliton(const std::string& text, const ShapeContext& context) {
  const Values values("--soliton", text, {"position", "speed", "along"}, context);
  const int axis = values.axis(0);
  const double speed = values.number_or("speed", 0);
  if (!(std::abs(speed) < 1))
    fail("--soliton ", text, ": the speed is a share of the speed of sound, and must lie between -1 and 1");
  return {values.coordinate("position", axis), axis, speed};
}

double distance(const Vortex& a, const Vortex& b, const Grid& grid) {
  return std::hypot(vortex::nearest_image(a.x - b.x, grid.length.x),
                    vortex::nearest_image(a.y - b.y, grid.length.y));
}

const Vortex& nearest(const std::vector<Vortex>& vortices, const Vortex& to, const Grid& grid) {
  return *std::ranges::min_element(vortices, {},
                                   [&](const Vortex& other) { return distance(other, to, grid); });
}

std::string describe(const Vortex& vortex, const Units& units) {
  return cat("the vortex of charge ", vortex.charge, " at ", units.show(vortex.x, dimension::length), ", ",
             units.show(vortex.y, dimension::length));
}

}  // namespace

EditOptions::EditOptions(cli::Tool& tool) : tool_(tool) {
  tool.section("Vortices and solitons (each may repeat)");
  tool.option("--imprint", &imprints_, "Add a vortex; in 3D, a line along z").placeholder("X,Y,CHARGE");
  tool.option("--erase", &erasures_, "Remove the vortex with this id, or the nearest").placeholder("ID|X,Y");
  tool.option("--flip", &flips_, "Reverse it").placeholder("ID|X,Y");
  tool.option("--vortices", &ids_path_, "The output of analyze-vortices that the ids come from")
      .placeholder("FILE");
  tool.option("--ring", &rings_, "Add a vortex ring; also x=, y=, z=, along=x|y|z")
      .placeholder("RADIUS,CHARGE");
  tool.option("--soliton", &solitons_,
              "Add a dark soliton, with its speed over that of sound; also along=x|y|z")
      .placeholder("POSITION,SPEED");
  tool.option("--core", &core_, "The healing length of new cores (default: local); 0 changes only the phase")
      .placeholder("LENGTH");
}

bool EditOptions::given() const {
  return imprints_.size() + erasures_.size() + flips_.size() + rings_.size() + solitons_.size() > 0;
}

// The ids of a run follow from its history, so they must come from a file.
std::vector<Vortex> EditOptions::with_ids(const std::vector<Vortex>& found, const ShapeContext& context,
                                          bool is_input) const {
  const io::Group root = tool_.open_input(ids_path_.empty() ? context.grid_path : ids_path_);
  if (ids_path_.empty() && !(is_input && root.has("vortices"))) {
    if (!is_input || !root.has("frames")) return found;
    fail("the ids in the run '", context.grid_path,
         "' depend on its frames; give the output of analyze-vortices with --vortices, or a position X,Y");
  }
  io::require_grid(root, context.grid, context.grid_path);
  return read_last_vortices(root, context.grid.units);
}

void EditOptions::choose_vortices(vortex::Edits& edits, std::span<const Complex> psi,
                                  const ShapeContext& context, bool is_input) const {
  const Grid& grid = context.grid;
  if (grid.dims != 2)
    fail("--erase and --flip need a 2D state, but '", context.grid_path, "' has ", grid.dims, "D");
  const std::vector<Vortex> found = number_vortices(psi, grid);
  if (found.empty()) fail("the state has no vortex to erase or flip");
  std::vector<Index> taken;
  const auto choose = [&](const std::string& option, const std::string& text) {
    Vortex wanted{};
    const bool by_id = split(text, ',').size() == 1;
    if (by_id) {
      const Index id =
          in_context(option + " takes an id or a position X,Y", [&] { return parse_integer(text); });
      const std::vector<Vortex> listed = with_ids(found, context, is_input);
      const auto entry = std::ranges::find(listed, id, &Vortex::id);
      if (entry == listed.end())
        fail(option, ": no vortex of the last state has the id ", id, "; analyze-vortices lists them");
      wanted = *entry;
    } else {
      wanted = parse_vortex(option, text, context, {"x", "y"});
    }
    const Vortex& chosen = nearest(found, wanted, grid);
    if (by_id && (chosen.charge != wanted.charge ||
                  distance(chosen, wanted, grid) > std::max(grid.spacing(0), grid.spacing(1)))) {
      fail(option, " ", text, ": the state does not have ", describe(wanted, grid.units),
           "; take the ids from analyze-vortices on this state, or on the run that ends in it");
    }
    if (std::ranges::count(taken, chosen.id) > 0)
      fail(option, " ", text, " picks ", describe(chosen, grid.units), " a second time");
    taken.push_back(chosen.id);
    tool_.note(cat(option, " ", text, ": ", describe(chosen, grid.units)));
    return chosen;
  };
  for (const std::string& text : erasures_) edits.erased.push_back(choose("--erase", text));
  for (const std::string& text : flips_) edits.flipped.push_back(choose("--flip", text));
}

void EditOptions::apply(std::span<Complex> psi, const ShapeContext& context, double coupling,
                        bool is_input) const {
  if (!given() && !core_.empty())
    fail("--core needs one of --imprint, --erase, --flip, --ring and --soliton");
  if (!ids_path_.empty() && erasures_.empty() && flips_.empty()) fail("--vortices needs --erase or --flip");
  if (!given()) return;
  vortex::Edits edits{.is_guess = tool_.given("--gaussian") || tool_.given("--torus")};
  if (!core_.empty()) edits.core = expr::parse_quantity("--core", core_, dimension::length, context.scope);
  if (edits.core.value_or(0) < 0) fail("--core must not be negative");
  for (const std::string& text : imprints_)
    edits.imprinted.push_back(parse_vortex("--imprint", text, context, {"x", "y", "charge"}));
  for (const std::string& text : rings_) edits.rings.push_back(parse_ring(text, context));
  for (const std::string& text : solitons_) edits.solitons.push_back(parse_soliton(text, context));
  if (!erasures_.empty() || !flips_.empty()) choose_vortices(edits, psi, context, is_input);
  if (!vortex::apply(edits, psi, context.grid, coupling)) {
    tool_.note(
        "The cloud fills the periodic box, where charges must add up to 0. These do not, so the phase "
        "jumps at the edges");
  }
}

}  // namespace coldfield::frontend
