#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/complex.hpp"
#include "device/buffer.hpp"
#include "io/node.hpp"

namespace coldfield::io {

// Slowest axis first. Empty for a scalar.
using Extents = std::vector<Index>;

enum class Element : std::uint8_t { uint8, int32, int64, float32, float64, complex64, complex128 };

template <class T>
constexpr Element element_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>)
    return Element::uint8;
  else if constexpr (std::is_same_v<T, std::int32_t>)
    return Element::int32;
  else if constexpr (std::is_same_v<T, std::int64_t>)
    return Element::int64;
  else if constexpr (std::is_same_v<T, float>)
    return Element::float32;
  else if constexpr (std::is_same_v<T, double>)
    return Element::float64;
  else if constexpr (std::is_same_v<T, ComplexOf<float>>)
    return Element::complex64;
  else {
    static_assert(std::is_same_v<T, Complex>);
    return Element::complex128;
  }
}

// The HDF5 type of an element in memory. Complex numbers are the compound {r, i} by default.
Handle memory_type(Element element, const char* real_name = "r", const char* imaginary_name = "i");

// An array in a file. Reads convert from any numeric type, and from real to complex.
// A "row" is one entry of the first axis. All pointers are to host memory.
class Dataset : public Node {
 public:
  using Node::Node;

  Extents extents() const;
  Index size() const;
  // Where the values of a contiguous, written dataset start in its file.
  Index offset() const;
  bool is_complex() const;
  // Whether it holds 32-bit floats, real or complex.
  bool is_single_precision() const;

  template <class T>
  Buffer<T> read() const {
    require_memory(Device::cpu, static_cast<double>(size()) * sizeof(T), "reading " + name());
    Buffer<T> values(Device::cpu, size());
    read_block(Extents(extents().size(), 0), extents(), values.data());
    return values;
  }
  // The same, but NaN or infinity is an error that names the place.
  template <class T>
  Buffer<T> read_finite() const {
    Buffer<T> values = read<T>();
    require_finite(Extents(extents().size(), 0), extents(), element_of<T>(), values.data());
    return values;
  }
  template <class T>
  void read_block(const Extents& start, const Extents& count, T* values) const {
    read_elements(start, count, element_of<T>(), values);
  }
  template <class T>
  void read_finite_block(const Extents& start, const Extents& count, T* values) const {
    read_block(start, count, values);
    require_finite(start, count, element_of<T>(), values);
  }
  template <class T>
  void read_rows(Index first, Index count, T* values) const {
    read_block(row_start(first), row_extents(count), values);
  }

  template <class T>
  void write(const T* values) const {
    const Extents whole = extents();
    write_block(Extents(whole.size(), 0), whole, values);
  }
  template <class T>
  void write_block(const Extents& start, const Extents& count, const T* values) const {
    write_elements(start, count, element_of<T>(), values);
  }
  template <class T>
  void write_rows(Index first, Index count, const T* values) const {
    write_block(row_start(first), row_extents(count), values);
  }
  // For datasets from Group::create_growing.
  template <class T>
  void append_row(const T* values) const {
    write_rows(grow(), 1, values);
  }

  // Marks this 1D dataset as coordinates.
  void make_scale() const;
  // Makes `scale`, a 1D dataset, the coordinates of one axis (0 is the slowest).
  void attach_scale(int axis, const Dataset& scale) const;
  // The coordinates attached to an axis, if any.
  std::optional<Dataset> scale(int axis) const;

 private:
  std::string leaf_name() const { return path().substr(path().rfind('/') + 1); }
  Extents row_start(Index first) const;
  Extents row_extents(Index count) const;
  Index grow() const;
  void read_elements(const Extents& start, const Extents& count, Element element, void* values) const;
  void write_elements(const Extents& start, const Extents& count, Element element, const void* values) const;
  void require_finite(const Extents& start, const Extents& count, Element element, const void* values) const;
};

}  // namespace coldfield::io
