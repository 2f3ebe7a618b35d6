#include "io/image_file.hpp"

#include <png.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <memory>

#include "core/error.hpp"
#include "device/device.hpp"

namespace coldfield::io {
namespace {

template <class T>
double number_at(const std::uint8_t* bytes, Index i) {
  T value;
  std::memcpy(&value, bytes + i * sizeof(T), sizeof(T));
  return static_cast<double>(value);
}

// How the pixels of a row are stored.
struct Samples {
  double (*number)(const std::uint8_t*, Index);
  Index channels;
  Index colours;

  void to_grey(const std::uint8_t* row, Index count, double* grey) const {
    for (Index x = 0; x < count; ++x) {
      double sum = 0;
      for (Index colour = 0; colour < colours; ++colour) sum += number(row, x * channels + colour);
      grey[x] = sum / static_cast<double>(colours);
    }
  }
};

[[noreturn]] void damaged(std::string_view detail) {
  fail("the image is damaged or cut short (", detail, "); save or copy it again");
}

struct PngReader {
  // libpng lets its error handler leave by an exception.
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp, const char* message) { damaged(message); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);

  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
};

ImageStack read_png(std::FILE* file) {
  const PngReader reader;
  auto* const png = reader.png;
  auto* const info = reader.info;
  png_init_io(png, file);
  png_read_info(png, info);
  ImageStack stack;
  Image& image = stack.add_page(png_get_image_width(png, info), png_get_image_height(png, info));
  png_set_expand(png);
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);

  const auto row_bytes = static_cast<Index>(png_get_rowbytes(png, info));
  std::vector<std::uint8_t> bytes(row_bytes * image.height);
  std::vector<std::uint8_t*> rows(image.height);
  for (Index y = 0; y < image.height; ++y) rows[y] = &bytes[y * row_bytes];
  png_read_image(png, rows.data());

  const bool wide = png_get_bit_depth(png, info) == 16;
  const Index channels = png_get_channels(png, info);
  const Samples samples{wide ? number_at<std::uint16_t> : number_at<std::uint8_t>, channels,
                        channels < 3 ? 1 : 3};
  for (Index y = 0; y < image.height; ++y) samples.to_grey(rows[y], image.width, &image(0, y));
  stack.levels = wide ? 65536 : 256;
  return stack;
}

// libtiff reports through a global handler, and goes on after some errors, such as a missing page.
thread_local std::array<char, 256> tiff_error;

void require_sound(bool succeeded) {
  if (!succeeded || tiff_error[0] != 0) damaged(tiff_error.data());
}

template <class T>
Index tag(TIFF* tiff, std::uint32_t name, T value = 0) {
  TIFFGetFieldDefaulted(tiff, name, &value);
  return value;
}

auto tiff_number_reader(Index format, Index bits) {
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (format == SAMPLEFORMAT_IEEEFP && bits == 32) return number_at<float>;
  if (format == SAMPLEFORMAT_IEEEFP && bits == 64) return number_at<double>;
  if (is_signed || format == SAMPLEFORMAT_UINT) {
    if (bits == 8) return is_signed ? number_at<std::int8_t> : number_at<std::uint8_t>;
    if (bits == 16) return is_signed ? number_at<std::int16_t> : number_at<std::uint16_t>;
    if (bits == 32) return is_signed ? number_at<std::int32_t> : number_at<std::uint32_t>;
  }
  fail("its ", bits, "-bit samples cannot be read; save it with 8 or 16 bits, or as 32-bit floats");
}

void read_tiff_page(TIFF* tiff, ImageStack& stack) {
  const Index bits = tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const Index format = tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const Index channels = tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const Index meaning = tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  // A palette's indices are the counts: camera software stores its false colours that way.
  if (meaning > PHOTOMETRIC_PALETTE || channels > 4 || (meaning == PHOTOMETRIC_RGB) != (channels > 2) ||
      (channels > 1 && tag<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) != PLANARCONFIG_CONTIG)) {
    fail("its colour layout cannot be read; save it as grey levels, one page a plane");
  }
  const Samples samples{tiff_number_reader(format, bits), channels, channels < 3 ? 1 : 3};
  Image& image = stack.add_page(tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                                tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH));
  stack.levels = format == SAMPLEFORMAT_IEEEFP ? 0 : std::ldexp(1.0, static_cast<int>(bits));

  // A strip is a tile as wide as the image.
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const Index width = tiled ? tag<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : image.width;
  const Index height = tiled ? tag<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)
                             : std::min(image.height, tag<std::uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP));
  if (std::min(width, height) < 1 || std::max(width, height) > image.width + image.height + 4096) {
    damaged("impossible tiles");
  }
  const Index row_bytes = width * channels * bits / 8;
  require_memory(Device::cpu, static_cast<double>(row_bytes * height), "a tile");
  std::vector<std::uint8_t> bytes(row_bytes * height);
  const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  std::uint32_t block = 0;
  for (Index top = 0; top < image.height; top += height) {
    const Index rows = std::min(height, image.height - top);
    for (Index left = 0; left < image.width; left += width) {
      require_sound(read(tiff, block++, bytes.data(), std::ssize(bytes)) >= rows * row_bytes);
      for (Index y = 0; y < rows; ++y) {
        samples.to_grey(&bytes[y * row_bytes], std::min(width, image.width - left), &image(left, top + y));
      }
    }
  }
  for (double& value : image.values) {
    if (!std::isfinite(value)) fail("it holds NaN or infinity; replace those with finite values");
    if (meaning == PHOTOMETRIC_MINISWHITE && stack.levels > 0) value = stack.levels - 1 - value;
  }
}

ImageStack read_tiff(const std::string& path) {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char*, const char* format, va_list arguments) {
    std::vsnprintf(tiff_error.data(), tiff_error.size(), format, arguments);
  });
  tiff_error[0] = 0;
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose);
  require_sound(tiff != nullptr);
  ImageStack stack;
  do {
    const bool thumbnail = (tag<std::uint32_t>(tiff.get(), TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    if (!thumbnail) read_tiff_page(tiff.get(), stack);
  } while (TIFFReadDirectory(tiff.get()) != 0);
  require_sound(true);
  if (stack.pages.empty()) fail("it holds only a thumbnail; save the full image as a plain TIFF");
  return stack;
}

}  // namespace

Image& ImageStack::add_page(Index width, Index height) {
  if (std::min(width, height) < 1 || std::max(width, height) > Image::max_side) {
    fail("it has ", width, " x ", height, " pixels; use 1 to ", Image::max_side, " on each side");
  }
  if (std::ssize(pages) == max_pages) fail("it has over ", max_pages, " pages; use fewer");
  require_memory(Device::cpu, 16.0 * static_cast<double>(width * height), "the image");
  return pages.emplace_back(width, height);
}

ImageStack read_images(const std::string& path) {
  return in_context(cat("cannot read '", path, "'"), [&] {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!file) fail(std::strerror(errno), "; check the path");
    std::array<char, 4> start{};
    const std::string_view mark(start.data(), std::fread(start.data(), 1, start.size(), file.get()));
    if (mark.starts_with("II") || mark.starts_with("MM")) return read_tiff(path);
    if (mark == "\x89HDF") fail("it is an HDF5 file; name the dataset, as ", path, ":/name");
    if (mark != "\x89PNG" || std::fseek(file.get(), 0, SEEK_SET) != 0) {
      fail("it is not a PNG or TIFF file; convert it to one, or name an HDF5 dataset as FILE:/name");
    }
    return read_png(file.get());
  });
}

void write_png(const PendingFile& file, Index width, Index height, const std::uint8_t* levels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;
  if (png_image_write_to_file(&image, file.temporary_path().c_str(), 0, levels, 0, nullptr) == 0) {
    fail("cannot write '", file.path(), "': ", image.message, "; choose another place, or free some space");
  }
}

}  // namespace coldfield::io
