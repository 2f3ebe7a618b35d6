#include "io/row_stream.hpp"

#include <hdf5.h>

#include <algorithm>
#include <functional>
#include <vector>

namespace coldfield::io {
namespace {

constexpr Index piece_bytes = Index{1} << 22;

// A contiguous dataset as bytes, in the type that the file has.
class StoredRows : public Dataset {
 public:
  explicit StoredRows(const Dataset& dataset)
      : Dataset(dataset),
        type_(H5Dget_type(handle()), "read the type of " + name()),
        row_bytes_(size() / std::max<Index>(extents().at(0), 1) * static_cast<Index>(H5Tget_size(type_))) {}

  // Writes its first `rows`, which fetch(first row, count, bytes) supplies.
  void fill(Index rows, const std::function<void(Index, Index, std::vector<char>&)>& fetch) const {
    std::vector<char> piece;
    for (Index first = 0; first < rows;) {
      const Index count = std::min(rows - first, ceil_div(piece_bytes, row_bytes_));
      piece.resize(count * row_bytes_);
      fetch(first, count, piece);
      transfer(H5Dwrite, "write ", first, count, piece);
      first += count;
    }
  }

  template <class Transfer>
  void transfer(Transfer call, const char* verb, Index first, Index count, std::vector<char>& piece) const {
    const std::string action = verb + name();
    const Extents all = extents();
    std::vector<hsize_t> sizes(all.begin(), all.end());
    std::vector<hsize_t> start(sizes.size());
    start.at(0) = first;
    sizes.at(0) = count;
    const Handle in_file(H5Dget_space(handle()), action);
    const Handle in_memory(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr), action);
    check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr), action);
    check(call(handle(), type_, in_memory, in_file, H5P_DEFAULT, piece.data()), action);
  }

  Index row_bytes() const { return row_bytes_; }

 private:
  Handle type_;
  Index row_bytes_;
};

}  // namespace

void exchange_rows(Archive& archive, const CheckpointStore& store, OutputFile& file, const Dataset& dataset,
                   Index rows) {
  if (rows == 0) return;
  const StoredRows stored(dataset);
  std::string name = archive.loading() ? "" : file.keep();
  Index offset = archive.loading() ? 0 : stored.offset();
  archive.list(name);
  archive.value(offset);
  if (!archive.loading()) return;
  const RawFile earlier(store.earlier_file(name), RawFile::Mode::read);
  stored.fill(rows, [&](Index first, Index /*count*/, std::vector<char>& piece) {
    if (!earlier.read(offset + first * stored.row_bytes(), piece.data(), piece.size()))
      throw DamagedCheckpoint(earlier.path());
    file.start_sync();
  });
}

void copy_rows(const Dataset& from, const Dataset& to, Index rows) {
  const StoredRows source(from);
  StoredRows(to).fill(rows, [&](Index first, Index count, std::vector<char>& piece) {
    source.transfer(H5Dread, "read ", first, count, piece);
  });
}

}  // namespace coldfield::io
