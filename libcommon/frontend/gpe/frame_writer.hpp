#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "cli/tool.hpp"
#include "gpe/frames.hpp"

namespace coldfield::frontend {

// The options that say what a frame keeps.
class FrameOptions {
 public:
  void add_to(cli::Tool& tool, const cli::Option& frames);
  gpe::FrameFormat format(const Grid& grid) const;

 private:
  std::string content_ = "psi";
  std::string column_;
  std::string slice_;
  std::string stride_ = "1";
};

// Appends frames to each member's file on another thread, while the device goes on stepping.
class FrameWriter {
 public:
  // The files have their grid. `time_name` is "t", or "tau" in imaginary time.
  FrameWriter(std::vector<io::OutputFile*> files, const Grid& grid, const gpe::FrameFormat& format,
              Device device, const std::string& time_name);

  void add(gpe::WaveView psi, double time);
  // Waits for the last frame, and passes on any failure to write it.
  void finish();

  static double frame_bytes(const Grid& grid, const gpe::FrameFormat& format);

 private:
  Dimension dimension() const;
  void create_datasets(const io::Group& root, const std::string& time_name);

  std::vector<io::OutputFile*> files_;
  Grid grid_;
  gpe::FrameFormat format_;
  Device device_;
  std::vector<io::Dataset> frames_;
  std::vector<io::Dataset> times_;
  std::shared_ptr<void> staging_;
  std::future<void> writing_;  // last, so that it ends before what it uses is destroyed
};

}  // namespace coldfield::frontend
