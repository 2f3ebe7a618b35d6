// Camera images and display patterns. Values are the stored numbers: no gamma, and row 0 comes first.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/image.hpp"
#include "io/pending_file.hpp"

namespace coldfield::io {

struct ImageStack {
  static constexpr Index max_pages = 4096;

  std::vector<Image> pages;
  double levels = 0;  // 2^bits for whole numbers, and 0 for floats

  // Adds a page of zeros, after checking the limits and the free memory.
  Image& add_page(Index width, Index height);
};

// A PNG, or all pages of a TIFF. Colours are averaged, and transparency is ignored.
ImageStack read_images(const std::string& path);

// Writes 8-bit grey levels. The caller commits the file.
void write_png(const PendingFile& file, Index width, Index height, const std::uint8_t* levels);

}  // namespace coldfield::io
