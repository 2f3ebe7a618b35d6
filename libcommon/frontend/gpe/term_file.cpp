#include "frontend/gpe/term_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "expr/sampler.hpp"
#include "frontend/gpe/stored_samples.hpp"
#include "io/grid_file.hpp"

namespace coldfield::frontend {
namespace {

constexpr Index max_terms = 1000;

std::shared_ptr<const expr::Array> read_array(const io::Dataset& dataset, const Grid& grid) {
  return std::make_shared<expr::Array>(expr::Array{grid.points, io::read_field<double>(dataset, grid)});
}

Terms read_chosen(cli::Tool& tool, const std::string& path, const Grid& grid, const std::string& owner,
                  const std::string& kind, bool (Term::*chosen)() const) {
  const std::string advice = cat("make one with gen-", kind, ", whose --from imports an array");
  if (path.find(":/") != std::string::npos)
    fail("'", path, "' is a dataset, not a ", kind, " file; ", advice);
  const io::Group root = tool.open_input(path);
  if (!root.has_attribute("kind") || (root.text("kind") != kind && root.text("kind") != "state")) {
    fail("'", path, "' is not a ", kind, " file; ", advice);
  }
  io::require_grid(root, grid, owner);
  Terms terms = read_terms(root, grid);
  std::erase_if(terms, [&](const Term& term) { return !(term.*chosen)(); });
  return terms;
}

struct Field {
  std::string name;
  expr::Expression value;
  Dimension dimension;
};

void write_term_file(cli::Tool& tool, const std::string& kind, const Grid& grid, const Terms& terms,
                     const std::vector<Field>& fields) {
  const Device device = tool.device(0);
  const double bytes = sizeof(double) * static_cast<double>(grid.size());
  io::OutputFile file(tool.output_path(), kind);
  if (!fields.empty())
    in_context("without --no-samples",
               [&] { file.require_space(bytes * static_cast<double>(fields.size())); });
  io::write_grid(file.root(), grid);
  write_terms(file.root(), terms, grid);
  for (const auto& [name, value, dimension] : fields)
    write_samples(file, name, grid, value, dimension, device);
  tool.commit(file);
}

}  // namespace

void write_terms(const io::Group& root, const Terms& terms, const Grid& grid) {
  if (std::ssize(terms) > max_terms)
    fail("there are over ", max_terms, " terms; import their sum as an array");
  const io::Group list = root.create_group("terms");
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Term& term = terms[i];
    const io::Group group = list.create_group(cat(i));
    group.set_text("target", term.target);
    group.set_text("label", term.label);
    group.set_text("formula", term.formula);
    if (!term.parameters.empty()) group.set_texts("parameters", term.parameters);
    if (!term.overrides.empty()) group.set_texts("overrides", term.overrides);
    std::vector<double> numbers;
    for (const int component : term.components) numbers.push_back(component + 1);
    if (!numbers.empty()) group.set_numbers("components", numbers);
    if (term.array) {
      io::write_field(root, cat("terms/", i, "/values"), grid, term.array->values.data(),
                      term.is_gauge() ? dimension::momentum : dimension::energy);
    }
  }
}

Terms read_terms(const io::Group& root, const Grid& grid) {
  require_unedited(root, grid);
  const io::Group list = root.group("terms");
  const auto count = std::ssize(list.children());
  if (count > max_terms) fail(list.name(), " has over ", max_terms, " terms");
  Terms terms;
  for (Index i = 0; i < count; ++i) {
    const io::Group group = list.group(cat(i));
    const auto texts = [&](const std::string& key) {
      return group.has_attribute(key) ? group.texts(key) : std::vector<std::string>{};
    };
    terms.push_back({group.text("target"), group.text("label"), group.text("formula"), texts("parameters"),
                     texts("overrides"),
                     group.has("values") ? read_array(group.dataset("values"), grid) : nullptr});
    for (const double number :
         group.has_attribute("components") ? group.numbers("components") : std::vector<double>{}) {
      if (!(number >= 1 && number <= gpe::Hamiltonian::max_components))
        fail(group.name(), " is for no valid component");
      terms.back().components.push_back(static_cast<int>(number) - 1);
    }
  }
  return terms;
}

Terms read_potential(cli::Tool& tool, const std::string& path, const Grid& grid, const std::string& owner) {
  return read_chosen(tool, path, grid, owner, "potential", &Term::is_potential);
}

Terms read_gauge(cli::Tool& tool, const std::string& path, const Grid& grid, const std::string& owner) {
  return read_chosen(tool, path, grid, owner, "gauge", &Term::is_gauge);
}

void write_potential_file(cli::Tool& tool, const Grid& grid, const Terms& terms, bool with_samples) {
  const std::vector<Field> fields{{"V", build_hamiltonian(terms, grid).potential, dimension::energy}};
  write_term_file(tool, "potential", grid, terms, with_samples ? fields : std::vector<Field>{});
}

void write_gauge_file(cli::Tool& tool, const Grid& grid, const Terms& terms, bool with_samples) {
  const gpe::Hamiltonian hamiltonian = build_hamiltonian(terms, grid);
  std::vector<Field> fields;
  for (int axis = 0; axis < grid.dims && with_samples; ++axis) {
    fields.push_back({cat("A", axis_names[axis]), hamiltonian.shift(axis), dimension::momentum});
  }
  write_term_file(tool, "gauge", grid, terms, fields);
}

std::vector<Buffer<double>> sample_vector_potential(const io::Group& root, const Grid& grid,
                                                    double kernel_time, Device device) {
  const gpe::Hamiltonian hamiltonian = build_hamiltonian(read_terms(root, grid), grid);
  std::vector<Buffer<double>> components;
  for (int axis = 0; axis < grid.dims; ++axis) {
    components.push_back(expr::Sampler(hamiltonian.shift(axis), grid, device).sample(kernel_time));
    expr::require_finite(components.back(), grid, grid.units, cat("A", axis_names[axis]));
  }
  return components;
}

}  // namespace coldfield::frontend
