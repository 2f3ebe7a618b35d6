#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/tool.hpp"
#include "lattice/plan.hpp"

namespace coldfield::lattice {

// The options of lattice-sim that decide its result. A restart takes them from its file.
class Options {
 public:
  explicit Options(cli::Tool& tool);
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options() = default;

  // Takes the options of an earlier run. Of those given again, only --steps may differ.
  void inherit(const io::Group& earlier);
  // Parses and checks them.
  Plan plan();
  Index snapshot_every() const { return snapshot_every_; }

 private:
  cli::Option add(const std::string& name, cli::Tool::Target target, const std::string& help);

  cli::Tool& tool_;
  std::vector<std::pair<std::string, cli::Tool::Target>> added_;
  Plan plan_{.replicas = 10, .steps = 50000, .measure_every = 10, .modes = 2};
  std::string points_ = "64,64";
  std::string precision_ = "single";
  std::string temperature_ = "4";
  std::string field_ = "0";
  std::string mean_n_ = "random";
  std::string n_range_ = "auto";
  std::string thermalize_ = "1500,25000,25000";
  std::string thermalize_gamma_ = "auto";
  std::string breaking_field_ = "auto";
  Index snapshot_every_ = 0;
};

}  // namespace coldfield::lattice
