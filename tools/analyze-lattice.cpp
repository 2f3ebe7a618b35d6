#include <filesystem>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "frontend/lattice/run_file.hpp"
#include "frontend/lattice/table.hpp"

using namespace coldfield;

namespace {

bool same_file(const std::string& a, const std::string& b) {
  return !a.empty() && std::filesystem::weakly_canonical(std::filesystem::absolute(a)) ==
                           std::filesystem::weakly_canonical(std::filesystem::absolute(b));
}

// Only a table may be replaced by the one that includes it.
void check_input(const io::Group& root, const std::string& output, const std::string& csv) {
  const std::string kind = lattice::kind_of(root);
  if (kind != lattice::run_kind && kind != lattice::table_kind) {
    fail("'", root.file(), "' is neither from lattice-sim nor a table of analyze-lattice; leave it out");
  }
  if (same_file(csv, root.file()) || (kind == lattice::run_kind && same_file(output, root.file()))) {
    fail("the output would replace the input '", root.file(), "'; choose another name");
  }
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("analyze-lattice", "Gathers runs of lattice-sim into one table of figures with errors.",
                 "analyze-lattice small.h5 large.h5 --csv table.csv -o table.h5");
  std::vector<std::string> inputs;
  std::string csv;
  double discard = 0;
  double segment = 0;
  tool.option("runs", &inputs, "Files of lattice-sim, and earlier tables to include")
      .placeholder("FILE")
      .required();
  tool.option("--csv", &csv, "Also write the table as text").placeholder("FILE");
  tool.option("--discard", &discard, "Drop the measurements before this time t").within(0, 1e300);
  tool.option("--segment", &segment, "The time that spectra are taken over (default: from the correlations)")
      .within(0, 1e300);
  return tool.run(argc, argv, [&] {
    if (same_file(csv, tool.output_path())) fail("--csv and --output name the same file; choose two names");
    for (const std::string& path : inputs) check_input(io::open_file(path), tool.output_path(), csv);
    io::OutputFile file(tool.output_path(), lattice::table_kind);
    if (!csv.empty()) const io::PendingFile writable(csv);
    lattice::Table table;
    for (const std::string& path : inputs) {
      const io::Group root = tool.open_input(path);
      if (lattice::kind_of(root) == lattice::table_kind) {
        table.read(root);
        continue;
      }
      for (Index point = 0; point < lattice::count_scan_points(root); ++point) {
        const auto recording =
            in_context(path, [&] { return lattice::read_recording(root, point, discard); });
        const lattice::Analysis analysis = lattice::analyze(recording, segment);
        lattice::TableRow row = lattice::make_row(root, point, recording, analysis);
        cli::Tool::result(lattice::summary(row));
        for (const std::string& doubt : lattice::doubts(recording, analysis)) cli::Tool::result("  " + doubt);
        table.add(std::move(row));
      }
    }
    table.write(file.root());
    if (!csv.empty()) io::write_text_file(csv, table.csv());
    tool.commit(file);
  });
}
