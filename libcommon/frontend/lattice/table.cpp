#include "frontend/lattice/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/error.hpp"
#include "core/evenly_spaced.hpp"
#include "expr/quantity.hpp"
#include "frontend/lattice/run_file.hpp"
#include "io/axes.hpp"

namespace coldfield::lattice {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The columns up to this one say which run a row is of.
constexpr const char* last_key = "point";

bool same_run(const TableRow& a, const TableRow& b) {
  if (a.source != b.source) return false;
  for (const auto& [name, value] : a.cells) {
    const double other = b.cell(name);
    if (value != other && !(std::isnan(value) && std::isnan(other))) return false;
    if (name == last_key) break;
  }
  return true;
}

// Spreadsheets run a cell that starts like a formula, and "./" names the same file.
std::string csv_path(const std::string& path) {
  std::string quoted = path.find_first_of("=+-@\t\r") == 0 ? "\"./" : "\"";
  for (const char letter : path) quoted += letter == '"' ? std::string("\"\"") : std::string(1, letter);
  return quoted + '"';
}

std::string csv_number(double value) {
  if (std::isnan(value)) return "nan";
  return value == std::floor(value) && std::abs(value) <= 0x1p53 ? cat(static_cast<Index>(value))
                                                                 : exact(value);
}

std::string with_error(const TableRow& row, const std::string& name) {
  return cat(name, " ", rounded(row.cell(name), 5), " +- ", rounded(row.cell(name + "_error"), 2));
}

}  // namespace

double TableRow::cell(const std::string& name) const {
  const auto found = std::ranges::find(cells, name, &std::pair<std::string, double>::first);
  return found == cells.end() ? not_a_number : found->second;
}

TableRow make_row(const io::Group& run, Index point, const Recording& recording, Analysis analysis) {
  TableRow row{run.file(), {}, std::move(analysis.curves)};
  const auto add = [&](const std::string& name, auto value) {
    row.cells.emplace_back(name, static_cast<double>(value));
  };
  const Points& points = recording.points;
  add("nx", points[0]);
  add("ny", points[1]);
  add("nz", points.size() == 3 ? points[2] : 1);
  add("temperature", recording.temperature);
  add("field", recording.field);
  for (const std::string name :
       {"msq_a", "lambda", "msq_b", "coupling", "coupling_sq", "mobility", "gamma_a", "gamma_b", "dt"}) {
    add(name, run.number("param_" + name));
  }
  const std::string mean_n = run.text("param_mean_n");
  add("mean_n", lower_case(trim(mean_n)) == "random" ? not_a_number : expr::parse_number("--mean-n", mean_n));
  add("bits", run.text("param_precision") == "single" ? 32 : 64);
  for (const std::string name : {"seed", "first_replica", "replicas"}) add(name, run.number("param_" + name));
  add(last_key, point);
  add("samples", recording.length);
  add("start_time", recording.start_time);
  add("interval", recording.interval);
  add("blocks", analysis.blocks);
  add("memory_time", analysis.memory_time);
  add("too_short", analysis.too_short);
  add("not_thermalized", !analysis.drifting.empty());
  add("driven", recording.driven());
  for (const auto& [name, estimate] : analysis.figures) {
    add(name, estimate.value);
    add(name + "_error", estimate.error);
  }
  return row;
}

void Table::add(TableRow row) {
  for (const auto& cell : row.cells) {
    if (std::ranges::find(columns_, cell.first) == columns_.end()) columns_.push_back(cell.first);
  }
  const auto earlier =
      std::ranges::find_if(rows_, [&](const TableRow& other) { return same_run(row, other); });
  (earlier == rows_.end() ? rows_.emplace_back() : *earlier) = std::move(row);
}

void Table::read(const io::Group& root) {
  const io::Group table = root.group("table");
  std::vector<TableRow> rows(root.group("rows").children().size());
  for (const std::string& name : table.texts("columns")) {
    const Buffer<double> values = table.dataset(name).read<double>();
    if (values.size() != std::ssize(rows))
      fail(table.name(), "/", name, " does not have ", rows.size(), " rows; make the table again");
    for (Index i = 0; i < values.size(); ++i) rows[i].cells.emplace_back(name, values[i]);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const io::Group details = root.group(cat("rows/", i));
    rows[i].source = details.text("source");
    for (const std::string& name : details.children()) {
      if (name == "axis" || name == "k") continue;
      const io::Dataset dataset = details.dataset(name);
      const Buffer<double> values = dataset.read<double>();
      rows[i].curves.push_back({name,
                                dataset.extents(),
                                {values.span().begin(), values.span().end()},
                                dataset.has_attribute("along") ? dataset.text("along") : ""});
    }
    add(std::move(rows[i]));
  }
}

void Table::write(const io::Group& root) const {
  const io::Group table = root.create_group("table");
  table.set_texts("columns", columns_);
  for (const std::string& name : columns_) {
    std::vector<double> values;
    values.reserve(rows_.size());
    for (const TableRow& row : rows_) values.push_back(row.cell(name));
    table.write(name, values);
    io::name_axes(table, name, {"row"});
  }
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const io::Group details = root.create_group(cat("rows/", i));
    details.set_text("source", rows_[i].source);
    for (const Curve& curve : rows_[i].curves) details.write(curve.name, curve.extents, curve.values.data());
    for (const Curve& curve : rows_[i].curves) {
      if (curve.along.empty()) continue;
      const io::Dataset dataset = details.dataset(curve.name);
      dataset.set_text("along", curve.along);
      dataset.attach_scale(static_cast<int>(curve.extents.size()) - 1, details.dataset(curve.along));
    }
    for (const Curve& curve : rows_[i].curves) {
      if (curve.extents.size() < 2) continue;
      if (!details.has("k")) details.write("k", evenly_spaced(1, 1, curve.extents[1]));
      io::name_axes(details, curve.name, {"axis", "k", curve.along});
    }
  }
}

std::string Table::csv() const {
  std::string text = "source," + join(columns_, ",") + "\n";
  for (const TableRow& row : rows_) {
    text += csv_path(row.source);
    for (const std::string& name : columns_) text += cat(',', csv_number(row.cell(name)));
    text += '\n';
  }
  return text;
}

std::string summary(const TableRow& row) {
  std::string line = row.source +
                     (row.cell("driven") != 0 ? cat(", point ", row.cell("point"))
                                              : cat(", T = ", row.cell("temperature"))) +
                     ":";
  for (const char* name : {"abs_sigma", "susceptibility", "binder", "tau_sigma"}) {
    if (!std::isnan(row.cell(name))) line += "  " + with_error(row, name);
  }
  if (row.cell("too_short") != 0) line += "  [too short]";
  if (row.cell("not_thermalized") != 0) line += "  [not thermalised]";
  if (row.cell("driven") != 0) line += "  [driven]";
  return line;
}

std::vector<std::string> doubts(const Recording& recording, const Analysis& analysis) {
  std::vector<std::string> lines;
  if (analysis.too_short) {
    lines.push_back(
        cat("too short: it spans t = ", static_cast<double>(recording.length - 1) * recording.interval,
            ", but ", analysis.slowest, " remembers for ", rounded(analysis.memory_time, 3),
            " or more, and needs ", least_memory_times, " times that; run more --steps"));
  }
  if (!analysis.drifting.empty()) {
    lines.push_back(cat("not thermalised: ", analysis.drifting,
                        " still drifts; drop the start with --discard, or --thermalize longer"));
  }
  if (recording.driven()) {
    lines.emplace_back(
        "driven: T or J varies, so the means are not those of an equilibrium; see the history_* curves");
  }
  return lines;
}

}  // namespace coldfield::lattice
