// The text of --config: one `name = value` a line.
#pragma once

#include <istream>
#include <string>
#include <vector>

namespace coldfield::cli {

constexpr std::size_t max_config_bytes = std::size_t{1} << 20;

struct Setting {
  std::string name;  // as the option is spelt, without its dashes
  std::string value;
  int line;
};

// Skips blank lines, `#` comments and [headings]. A value may stand in quotes, and a list in brackets.
std::vector<Setting> read_settings(std::istream& input);

}  // namespace coldfield::cli
