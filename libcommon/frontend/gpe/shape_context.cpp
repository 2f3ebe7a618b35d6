#include "core/error.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/shapes.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

Dimension dimension_of(const std::string& target) {
  return target == "V" ? dimension::energy : dimension::momentum;
}

}  // namespace

ShapeContext::ShapeContext(cli::Tool& tool, const std::string& grid_path,
                           const std::vector<std::string>& parameters, const std::string& center)
    : grid(io::read_grid(tool.open_input(grid_path))),
      grid_path(grid_path),
      parameters(parameters),
      scope(scope_with(grid, parameters)),
      center(center.empty() ? std::vector<std::string>{} : expr::list_items("--center", center, grid.dims)) {}

void ShapeContext::require_dims(const std::string& option, int least) const {
  if (grid.dims < least)
    fail(option, " needs a grid of ", least, least < 3 ? " or more" : "", " axes, but '", grid_path, "' has ",
         grid.dims);
}

Term ShapeContext::term(const std::string& target, const std::string& option, const std::string& text,
                        const std::string& formula) const {
  return {target, cat(option.substr(2), " ", text), formula, parameters};
}

Term ShapeContext::formula_term(const std::string& target, const std::string& option,
                                const std::string& text) const {
  return term(target, option, text,
              in_context(option, [&] { return expr::checked_formula(text, dimension_of(target), scope); }));
}

Term ShapeContext::factor_term(const std::string& target, const std::string& option,
                               const std::string& text) const {
  return term(target, option, text,
              in_context(option, [&] { return expr::in_file_units(text, dimension_of(target), scope); }));
}

Term ShapeContext::array_term(const std::string& target, const std::string& source,
                              std::shared_ptr<const expr::Array> array, const std::string& scale) const {
  Term scaled = factor_term(target, "--scale", scale);
  scaled.label = scale == "1" ? source : cat(source, " times ", scale);
  scaled.array = std::move(array);
  return scaled;
}

}  // namespace coldfield::frontend
