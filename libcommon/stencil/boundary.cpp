#include "stencil/boundary.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace coldfield::stencil {
namespace {

Edge parse_edge(const std::string& text) {
  constexpr std::array<std::string_view, 7> names{"one-sided", "reduced",     "periodic",  "even-cell",
                                                  "odd-cell",  "even-vertex", "odd-vertex"};
  const auto* found = std::ranges::find(names, lower_case(text));
  if (found == names.end()) fail("unknown boundary '", text, "'; use one of ", join(names, ", "));
  return static_cast<Edge>(found - names.begin());
}

}  // namespace

Boundary parse_boundary(const std::string& text, int dims) {
  const auto entries = split(text, ',');
  if (entries.size() != 1 && std::ssize(entries) != dims) {
    fail("'", text, "' names ", entries.size(), " axes, but the data has ", dims, "; give one or ", dims);
  }
  Boundary boundary{};
  for (int axis = 0; axis < dims; ++axis) {
    const std::string& entry = entries[entries.size() == 1 ? 0 : axis];
    const auto names = split(entry, ':');
    if (names.empty() || names.size() > 2) fail("an axis has two faces; write '", entry, "' as LOW:HIGH");
    boundary[axis] = {parse_edge(names.front()), parse_edge(names.back())};
  }
  return boundary;
}

}  // namespace coldfield::stencil
