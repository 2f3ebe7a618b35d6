#include "frontend/gpe/frame_writer.hpp"

#include <cmath>

#include "core/error.hpp"
#include "device/staging.hpp"
#include "expr/quantity.hpp"
#include "frontend/gpe/state_file.hpp"

namespace coldfield::frontend {

void FrameOptions::add_to(cli::Tool& tool, const cli::Option& frames) {
  tool.option("--frame-content", &content_, "What each frame keeps")
      .choices({"psi", "density"})
      .needs(frames);
  const auto column = tool.option("--frame-column", &column_, "Keep the density integrated along this axis")
                          .choices({"x", "y", "z"})
                          .needs(frames);
  tool.option("--frame-slice", &slice_, "Keep one plane, such as z=0")
      .placeholder("AXIS=PLACE")
      .needs(frames)
      .excludes(column);
  tool.option("--frame-stride", &stride_, "Keep every Nth point").placeholder("NX,NY,NZ").needs(frames);
}

gpe::FrameFormat FrameOptions::format(const Grid& grid) const {
  gpe::FrameFormat format{.density = content_ == "density" || !column_.empty()};
  const auto strides = expr::list_items("--frame-stride", stride_, grid.dims);
  for (int axis = 0; axis < grid.dims; ++axis) {
    format.stride[axis] = in_context("--frame-stride", [&] { return parse_integer(strides[axis]); });
    if (format.stride[axis] < 1 || format.stride[axis] > grid.points[axis])
      fail("--frame-stride must lie between 1 and the axis's points");
  }
  if (column_.empty() && slice_.empty()) return format;
  const auto parts = split(column_ + slice_, '=');
  for (int axis = 0; axis < grid.dims; ++axis) {
    if (lower_case(parts[0]) == axis_names[axis]) format.removed_axis = axis;
  }
  if (format.removed_axis < 0 || parts.size() > 2 || grid.dims == 1) {
    fail("a ", grid.dims, "D run has no column or slice '", column_, slice_,
         "'; name an axis of a 2D or 3D grid");
  }
  if (slice_.empty()) return format;
  const int axis = format.removed_axis;
  const double place =
      parts.size() == 1 ? 0
                        : expr::parse_quantity("--frame-slice", parts[1], dimension::length, {0, grid.units});
  const double nearest = std::round((place - grid.position(axis, 0)) / grid.spacing(axis));
  if (nearest < 0 || nearest >= static_cast<double>(grid.points[axis]))
    fail("--frame-slice ", slice_, " lies outside the box");
  format.slice = static_cast<Index>(nearest);
  return format;
}

FrameWriter::FrameWriter(std::vector<io::OutputFile*> files, const Grid& grid, const gpe::FrameFormat& format,
                         Device device, const std::string& time_name)
    : files_(std::move(files)),
      grid_(grid),
      format_(format),
      device_(device),
      staging_(
          allocate_staging(device, files_.size() * static_cast<std::size_t>(frame_bytes(grid, format)))) {
  for (const io::OutputFile* file : files_) create_datasets(file->root(), time_name);
}

double FrameWriter::frame_bytes(const Grid& grid, const gpe::FrameFormat& format) {
  return static_cast<double>(Shape{format.points(grid)}.size() * (format.density ? 8 : 16));
}

Dimension FrameWriter::dimension() const {
  return psi_dimension(grid_.dims - (format_.integrates() ? 1 : 0)).power(format_.density ? 2 : 1);
}

void FrameWriter::create_datasets(const io::Group& root, const std::string& time_name) {
  const Units& units = grid_.units;
  const io::Group group = root.create_group("frames");
  io::Extents extents;
  std::vector<io::Dataset> axes{
      times_.emplace_back(group.create_growing<double>(time_name, {}, units.label(dimension::time)))};
  for (int axis = grid_.dims - 1; axis >= 0; --axis) {
    if (axis == format_.removed_axis) continue;
    std::vector<double> positions(extents.emplace_back(format_.points(grid_)[axis]));
    for (Index i = 0; i < std::ssize(positions); ++i) {
      positions[i] = grid_.position(axis, i * format_.stride[axis]) * units.scale(dimension::length);
    }
    axes.push_back(group.write(axis_names[axis], positions, units.label(dimension::length)));
  }
  const std::string label = units.label(dimension());
  const io::Dataset& frames = frames_.emplace_back(
      format_.density
          ? group.create_growing<double>(format_.integrates() ? "column_density" : "density", extents, label)
          : group.create_growing<Complex>("psi", extents, label));
  for (int axis = 0; axis < std::ssize(axes); ++axis) frames.attach_scale(axis, axes[axis]);
  if (format_.slice) {
    frames.set_number(cat("slice_", axis_names[format_.removed_axis]),
                      grid_.position(format_.removed_axis, *format_.slice) * units.scale(dimension::length));
  }
}

void FrameWriter::add(gpe::WaveView psi, double time) {
  finish();
  auto* staged = static_cast<double*>(staging_.get());
  gpe::extract_frame(device_, psi, grid_, std::ssize(files_), format_, grid_.units.scale(dimension()),
                     staged);
  synchronize(device_);
  writing_ =
      std::async(std::launch::async, [this, staged, stamp = time * grid_.units.scale(dimension::time)] {
        io::start_hdf5();
        for (std::size_t member = 0; member < files_.size(); ++member) {
          const double* frame =
              staged + member * Shape{format_.points(grid_)}.size() * (format_.density ? 1 : 2);
          format_.density ? frames_[member].append_row(frame)
                          : frames_[member].append_row(reinterpret_cast<const Complex*>(frame));
          times_[member].append_row(&stamp);
          files_[member]->start_sync();
        }
      });
}

void FrameWriter::finish() {
  if (writing_.valid()) writing_.get();
}

}  // namespace coldfield::frontend
