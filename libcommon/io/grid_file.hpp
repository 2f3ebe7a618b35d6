// The grid that every condensate file carries, and arrays on it.
#pragma once

#include <string>
#include <vector>

#include "core/grid.hpp"
#include "io/group.hpp"

namespace coldfield::io {

// Writes /x /y /z, /kx /ky /kz and the root attributes that define the grid.
void write_grid(const Group& root, const Grid& grid);
bool has_grid(const Group& root);
Grid read_grid(const Group& root);
// Fails unless the file lies on `grid`, which came from the file `owner`.
void require_grid(const Group& root, const Grid& grid, const std::string& owner);

// Attaches /z /y /x to the last axes of the dataset.
void attach_axes(const Group& root, const Dataset& dataset, int dims);

// Writes host values that are already in the file's units, with axes and units attached.
template <class T>
Dataset write_field(const Group& root, const std::string& path, const Grid& grid, const T* values,
                    const Dimension& dimension) {
  const Dataset dataset = root.write(path, grid.extents(), values, grid.units.label(dimension));
  attach_axes(root, dataset, grid.dims);
  return dataset;
}

// Fails unless the dataset has the grid's shape. Axes of length 1 are ignored.
void require_shape(const Dataset& dataset, const Grid& grid);

// Reads finite values on the grid, in the file's units.
template <class T>
Buffer<T> read_field(const Dataset& dataset, const Grid& grid) {
  require_shape(dataset, grid);
  return dataset.read_finite<T>();
}

}  // namespace coldfield::io
