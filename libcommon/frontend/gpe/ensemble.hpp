#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontend/gpe/term.hpp"

namespace coldfield::frontend {

struct Member {
  std::string path;
  std::string setting;  // "g=200"; empty without a scan
  Terms terms;
  std::uint64_t seed;
};

// The runs that --scan NAME=VALUES asks for, or the one run without it.
struct Ensemble {
  static constexpr Index max_members = 1000;

  Terms terms;  // that all members share, with the scanned parameter left open
  std::vector<Member> members;
  std::optional<ScannedParameter> scan;

  // VALUES is a list, FIRST:LAST for whole numbers, or FIRST:LAST:COUNT. Each value replaces {} in `output`.
  Ensemble(const std::string& scan_option, const std::string& output, Terms given, const Grid& grid,
           std::uint64_t seed);

  Index size() const { return std::ssize(members); }
};

}  // namespace coldfield::frontend
