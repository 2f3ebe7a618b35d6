#include "io/dataset.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "io/bulk_transfer.hpp"

namespace coldfield::io {
namespace {

constexpr Index largest_write = Index{1} << 24;  // bytes

bool is_complex_element(Element element) {
  return element == Element::complex64 || element == Element::complex128;
}

// h5py stores a mask of booleans as an enumeration.
bool is_number(H5T_class_t kind) { return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM; }

// HDF5 would only say that it found no plugin.
void require_filters(hid_t dataset, const std::string& name) {
  const Handle creation(H5Dget_create_plist(dataset), "read " + name);
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 32> title{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, title.size(), title.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    fail(name, " is compressed with '", title.data(), "' (filter ", filter,
         "), which this HDF5 lacks; save it with gzip, or set HDF5_PLUGIN_PATH to a folder that has the "
         "plugin");
  }
}

// The names of the real and imaginary members. HDF5 would fill nothing, silently, if ours differed.
std::array<std::string, 2> complex_member_names(hid_t type, const std::string& dataset) {
  std::vector<std::string> names;
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    char* name = H5Tget_member_name(type, member);
    names.emplace_back(name);
    H5free_memory(name);
  }
  const auto starts = [&](int member, std::initializer_list<std::string_view> beginnings) {
    const std::string name = lower_case(names[member]);
    return std::ranges::any_of(beginnings, [&](std::string_view start) { return name.starts_with(start); });
  };
  const auto cartesian = [&](int member) {
    return is_number(H5Tget_member_class(type, member)) && !starts(member, {"ph", "arg", "ang", "theta"});
  };
  if (names.size() != 2 || !cartesian(0) || !cartesian(1)) {
    fail(dataset, " has the members {", join(names, ", "),
         "}; a complex number needs two, its real and imaginary parts, such as r/i");
  }
  // The real part is the first, unless the names say otherwise.
  const auto imaginary = [&](int member) {
    const std::string name = lower_case(names[member]);
    return name == "i" || name == "y" || starts(member, {"im"}) || name.ends_with("_im") ||
           name.find("imag") != std::string::npos;
  };
  const int real = imaginary(0) && !imaginary(1) ? 1 : 0;
  return {names[real], names[1 - real]};
}

struct Selection {
  Handle file_space;
  Handle memory_space;

  Selection(hid_t dataset, const Extents& start, const Extents& count, const std::string& action)
      : file_space(H5Dget_space(dataset), action) {
    const std::vector<hsize_t> offsets(start.begin(), start.end());
    const std::vector<hsize_t> sizes(count.begin(), count.end());
    memory_space = Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr), action);
    if (!sizes.empty()) {
      check(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, offsets.data(), nullptr, sizes.data(), nullptr),
            action);
    }
  }
};

// Turns the `count` reals at the front of the array into complex numbers.
template <class Real>
void widen_to_complex(void* values, Index count) {
  auto* reals = static_cast<Real*>(values);
  for (Index i = count - 1; i >= 0; --i) {
    reals[2 * i] = reals[i];
    reals[2 * i + 1] = 0;
  }
}

template <class Real>
Index first_not_finite(const void* values, Index count) {
  const auto* reals = static_cast<const Real*>(values);
  int faults = 0;
#pragma omp parallel for simd reduction(| : faults) if (parallel : count > 1000000)
  for (Index i = 0; i < count; ++i) faults |= static_cast<int>(reals[i] * 0 != 0);
  return faults == 0 ? count
                     : std::find_if(reals, reals + count, [](Real x) { return !std::isfinite(x); }) - reals;
}

}  // namespace

Handle memory_type(Element element, const char* real_name, const char* imaginary_name) {
  const std::array natives{H5T_NATIVE_UINT8,  H5T_NATIVE_INT32, H5T_NATIVE_INT64, H5T_NATIVE_FLOAT,
                           H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  const hid_t native = natives[static_cast<std::size_t>(element)];
  if (!is_complex_element(element)) return {H5Tcopy(native), "make a type"};
  const Handle pair(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(native)), "make a complex type");
  H5Tinsert(pair, real_name, 0, native);
  H5Tinsert(pair, imaginary_name, H5Tget_size(native), native);
  return pair;
}

Extents Dataset::extents() const {
  const Handle space(H5Dget_space(handle()), "read the shape of " + name());
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> sizes(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

Index Dataset::size() const {
  Index size = 1;
  for (const Index extent : extents()) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) fail(name(), " has over 2^63 elements");
  }
  return size;
}

Index Dataset::offset() const { return static_cast<Index>(H5Dget_offset(handle())); }

bool Dataset::is_complex() const {
  return H5Tget_class(Handle(H5Dget_type(handle()), "read the type of " + name())) == H5T_COMPOUND;
}

bool Dataset::is_single_precision() const {
  const Handle type(H5Dget_type(handle()), "read the type of " + name());
  return is_complex() ? H5Tget_size(type) == 8 : H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 4;
}

Extents Dataset::row_start(Index first) const {
  Extents start(extents().size(), 0);
  start.at(0) = first;
  return start;
}

Extents Dataset::row_extents(Index count) const {
  Extents sizes = extents();
  sizes.at(0) = count;
  return sizes;
}

Index Dataset::grow() const {
  const Extents old = extents();
  std::vector<hsize_t> sizes(old.begin(), old.end());
  ++sizes.at(0);
  check(H5Dset_extent(handle(), sizes.data()), "extend " + name());
  return old[0];
}

void Dataset::read_elements(const Extents& start, const Extents& count, Element element, void* values) const {
  if (std::ranges::count(count, 0) > 0) return;
  const std::string action = "read " + name();
  const Handle stored(H5Dget_type(handle()), action);
  const Selection selection(handle(), start, count, action);
  const auto read_as = [&](const Handle& type) {
    if (read_in_parallel(handle(), type, extents(), start, count, values)) return;
    const herr_t status =
        H5Dread(handle(), type, selection.memory_space, selection.file_space, H5P_DEFAULT, values);
    try {
      check(status, action);
    } catch (const Error&) {
      require_filters(handle(), name());
      throw;
    }
  };
  if (is_complex()) {
    const auto [real, imaginary] = complex_member_names(stored, name());
    if (!is_complex_element(element)) fail(name(), " is complex, but real numbers are needed here");
    return read_as(memory_type(element, real.c_str(), imaginary.c_str()));
  }
  if (!is_number(H5Tget_class(stored))) fail(name(), " does not hold numbers; save it as floats or integers");
  if (!is_complex_element(element)) return read_as(memory_type(element));
  const bool single = element == Element::complex64;
  read_as(memory_type(single ? Element::float32 : Element::float64));
  const Index total = H5Sget_select_npoints(selection.memory_space);
  single ? widen_to_complex<float>(values, total) : widen_to_complex<double>(values, total);
}

void Dataset::write_elements(const Extents& start, const Extents& count, Element element,
                             const void* values) const {
  if (std::ranges::count(count, 0) > 0) return;
  const std::string action = "write " + name();
  const Handle type = memory_type(element);
  auto bytes = static_cast<Index>(H5Tget_size(type));
  for (const Index extent : count) bytes *= extent;
  // A large block goes in halves, and the disk takes each piece while the next is copied.
  const auto axis = std::ranges::find_if(count, [](Index extent) { return extent > 1; }) - count.begin();
  if (bytes > largest_write) {
    Extents part_start = start;
    Extents part = count;
    part[axis] /= 2;
    write_elements(part_start, part, element, values);
    start_writeback(handle());
    const char* rest = static_cast<const char*>(values) + bytes / count[axis] * part[axis];
    part_start[axis] += part[axis];
    part[axis] = count[axis] - part[axis];
    return write_elements(part_start, part, element, rest);
  }
  const Selection selection(handle(), start, count, action);
  check(H5Dwrite(handle(), type, selection.memory_space, selection.file_space, H5P_DEFAULT, values), action);
}

void Dataset::require_finite(const Extents& start, const Extents& count, Element element,
                             const void* values) const {
  if (element < Element::float32) return;
  const Index parts = is_complex_element(element) ? 2 : 1;
  const bool single = element == Element::float32 || element == Element::complex64;
  Index total = 1;
  for (const Index extent : count) total *= extent;
  Index index = (single ? first_not_finite<float> : first_not_finite<double>)(values, total * parts) / parts;
  if (index == total) return;
  Extents place = start;
  for (Index axis = std::ssize(place) - 1; axis >= 0; --axis) {
    place[axis] += std::exchange(index, index / count[axis]) % count[axis];
  }
  fail(name(), " holds NaN or infinity at index [", join(place, ", "), "]; replace it with a finite value");
}

void Dataset::make_scale() const {
  if (H5DSis_scale(handle()) <= 0) check(H5DSset_scale(handle(), leaf_name().c_str()), "write " + name());
}

void Dataset::attach_scale(int axis, const Dataset& scale) const {
  const std::string action = "attach an axis to " + name();
  scale.make_scale();
  check(H5DSattach_scale(handle(), scale.handle(), axis), action);
  check(H5DSset_label(handle(), axis, scale.leaf_name().c_str()), action);
}

std::optional<Dataset> Dataset::scale(int axis) const {
  if (H5DSget_num_scales(handle(), axis) <= 0) return std::nullopt;
  hid_t found = -1;
  const auto keep = [](hid_t, unsigned, hid_t scale, void* result) -> herr_t {
    H5Iinc_ref(scale);
    *static_cast<hid_t*>(result) = scale;
    return 1;
  };
  H5DSiterate_scales(handle(), axis, nullptr, keep, &found);
  const Handle scale(found, "read an axis of " + name());
  std::array<char, 1024> path{};
  H5Iget_name(scale, path.data(), path.size());
  return Dataset(scale, file(), path.data());
}

}  // namespace coldfield::io
