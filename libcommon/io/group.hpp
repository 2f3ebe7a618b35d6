#pragma once

#include <string>
#include <vector>

#include "io/dataset.hpp"

namespace coldfield::io {

// A folder in a file. Paths are relative to it, and missing parents are created.
class Group : public Node {
 public:
  using Node::Node;

  bool has(const std::string& path) const;
  // In alphabetical order.
  std::vector<std::string> children() const;
  Group group(const std::string& path) const;
  Dataset dataset(const std::string& path) const;

  Group create_group(const std::string& path) const;
  template <class T>
  Dataset create(const std::string& path, const Extents& extents, const std::string& units = "1") const {
    return create_dataset(path, element_of<T>(), extents, false, units);
  }
  // A dataset with no rows yet, for Dataset::append_row.
  template <class T>
  Dataset create_growing(const std::string& path, const Extents& row, const std::string& units = "1") const {
    return create_dataset(path, element_of<T>(), row, true, units);
  }
  template <class T>
  Dataset write(const std::string& path, const Extents& extents, const T* values,
                const std::string& units = "1") const {
    const Dataset dataset = create<T>(path, extents, units);
    dataset.write(values);
    return dataset;
  }
  template <class T>
  Dataset write(const std::string& path, const std::vector<T>& values, const std::string& units = "1") const {
    return write(path, {std::ssize(values)}, values.data(), units);
  }

 private:
  std::string child_path(const std::string& path) const;
  Dataset create_dataset(const std::string& path, Element element, Extents extents, bool growing,
                         const std::string& units) const;
};

// The root of any HDF5 file, read-only. A Coldfield file of a later format is an error.
Group open_file(const std::string& path);

// FILE:/name, split at the last ":/".
struct DatasetPath {
  std::string file;
  std::string name;

  explicit DatasetPath(const std::string& text);
};

constexpr Index format_version = 1;

}  // namespace coldfield::io
