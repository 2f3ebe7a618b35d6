// /V and /Ax /Ay /Az: samples of a file's terms at t = 0, for people to look at. A hash shows any edit.
#pragma once

#include "core/grid.hpp"
#include "expr/expression.hpp"
#include "io/output_file.hpp"

namespace coldfield::frontend {

// `value` is in kernel units.
void write_samples(const io::OutputFile& file, const std::string& name, const Grid& grid,
                   const expr::Expression& value, const Dimension& dimension, Device device);
void require_unedited(const io::Group& root, const Grid& grid);

}  // namespace coldfield::frontend
