#include "io/group.hpp"

#include <hdf5.h>

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"

namespace coldfield::io {
namespace {

Handle with_parents() {
  const Handle links(H5Pcreate(H5P_LINK_CREATE), "make a property list");
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

// One row, cut along its slow axes to about a million elements; or several, if rows are short.
std::vector<hsize_t> chunk_for(const Extents& row) {
  constexpr Index largest = Index{1} << 20;
  std::vector<hsize_t> chunk(row.size() + 1);
  Index elements = 1;
  for (std::size_t axis = row.size(); axis-- > 0;) {
    const Index extent = std::max<Index>(row[axis], 1);
    const Index piece = ceil_div(extent, ceil_div(extent, std::max<Index>(largest / elements, 1)));
    chunk[axis + 1] = piece;
    elements *= piece;
  }
  chunk[0] = std::max<Index>(256 / elements, 1);
  return chunk;
}

}  // namespace

std::string Group::child_path(const std::string& child) const {
  return child.starts_with('/') ? child : cat(path(), "/", child);
}

bool Group::has(const std::string& path) const { return H5Lexists(handle(), path.c_str(), H5P_DEFAULT) > 0; }

std::vector<std::string> Group::children() const {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* child, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(child);
    return 0;
  };
  check(H5Literate(handle(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), "list " + name());
  return names;
}

Group Group::group(const std::string& path) const {
  const std::string action = cat("open the group ", file(), ":", child_path(path));
  return {Handle(H5Gopen2(handle(), path.c_str(), H5P_DEFAULT), action), file(), child_path(path)};
}

Dataset Group::dataset(const std::string& path) const {
  if (!has(path)) {
    fail("'", file(), "' has no dataset ", child_path(path), "; ", name(), " holds ", join(children(), ", "));
  }
  const std::string action = cat("open the dataset ", file(), ":", child_path(path));
  return {Handle(H5Dopen2(handle(), path.c_str(), H5P_DEFAULT), action), file(), child_path(path)};
}

Group Group::create_group(const std::string& path) const {
  const std::string action = cat("write ", file(), ":", child_path(path));
  return {Handle(H5Gcreate2(handle(), path.c_str(), with_parents(), H5P_DEFAULT, H5P_DEFAULT), action),
          file(), child_path(path)};
}

Dataset Group::create_dataset(const std::string& path, Element element, Extents extents, bool growing,
                              const std::string& units) const {
  const std::string action = cat("write ", file(), ":", child_path(path));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), action);
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS), action);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation, false);
  if (growing) {
    const auto chunk = chunk_for(extents);
    H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    H5Pset_chunk_cache(access, 0, 0, 1);  // rows go straight to the file, so a full disk shows at once
    extents.insert(extents.begin(), 0);
  }
  const std::vector<hsize_t> sizes(extents.begin(), extents.end());
  std::vector<hsize_t> limits = sizes;
  if (growing) limits[0] = H5S_UNLIMITED;
  const Handle space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), limits.data()), action);
  const Handle created(
      H5Dcreate2(handle(), path.c_str(), memory_type(element), space, with_parents(), creation, access),
      action);
  const Dataset dataset(created, file(), child_path(path));
  dataset.set_text("units", units);
  return dataset;
}

Group open_file(const std::string& path) {
  start_hdf5();
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) fail("there is no file '", path, "'; check the path");
  if (!std::filesystem::is_regular_file(path, ignored)) fail("'", path, "' is not a file; name an HDF5 file");
  const std::string action = cat("open '", path, "'");
  const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, unlocked_access()), action);
  const Group root(Handle(H5Gopen2(file, "/", H5P_DEFAULT), action), path, "");
  if (root.has_attribute("coldfield_format") && root.number("coldfield_format") > format_version) {
    fail("'", path, "' has format ", root.number("coldfield_format"), ", but this release reads up to ",
         format_version, "; upgrade Coldfield");
  }
  return root;
}

DatasetPath::DatasetPath(const std::string& text) {
  const auto colon = text.rfind(":/");
  if (colon == std::string::npos)
    fail("'", text, "' names no dataset; write FILE:/name, as in ", text, ":/f");
  file = text.substr(0, colon);
  name = text.substr(colon + 1);
}

}  // namespace coldfield::io
