#pragma once

#include <optional>
#include <string>

#include "cli/tool.hpp"
#include "frontend/gpe/term.hpp"

namespace coldfield::frontend {

// --g, or --atoms with --scattering-length and, in 1D and 2D, --transverse.
class InteractionOptions {
 public:
  explicit InteractionOptions(cli::Tool& tool);

  bool given() const { return !(g_ + atoms_ + scattering_length_ + transverse_).empty(); }
  // The values become the term's parameters, so that a later run can give just one of them again, or scan it.
  Term term(const Grid& grid, const std::vector<std::string>& parameters,
            const std::optional<Term>& inherited = {}) const;

 private:
  std::string g_;
  std::string atoms_;
  std::string scattering_length_;
  std::string transverse_;
};

}  // namespace coldfield::frontend
