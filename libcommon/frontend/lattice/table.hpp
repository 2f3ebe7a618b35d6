// The results database of analyze-lattice: a row for each scan point of each run.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/group.hpp"
#include "lattice/analysis.hpp"

namespace coldfield::lattice {

constexpr const char* table_kind = "lattice-table";

struct TableRow {
  std::string source;  // the run's file
  std::vector<std::pair<std::string, double>> cells;
  std::vector<Curve> curves;

  // NaN if there is no such column.
  double cell(const std::string& name) const;
};

TableRow make_row(const io::Group& run, Index point, const Recording& recording, Analysis analysis);

class Table {
 public:
  // A row replaces an earlier one of the same file name, parameters and seed.
  void add(TableRow row);
  // Adds the rows of a file that write() made.
  void read(const io::Group& root);
  void write(const io::Group& root) const;
  std::string csv() const;

 private:
  std::vector<std::string> columns_;
  std::vector<TableRow> rows_;
};

// The main figures of a row, and what is wrong with its series.
std::string summary(const TableRow& row);
std::vector<std::string> doubts(const Recording& recording, const Analysis& analysis);

}  // namespace coldfield::lattice
