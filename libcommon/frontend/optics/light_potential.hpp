#pragma once

#include "frontend/gpe/shapes.hpp"

namespace coldfield::frontend {

// The options of gen-potential that turn a picture of light into a dipole potential.
class LightOptions {
 public:
  explicit LightOptions(cli::Tool& tool);

  bool given() const { return !source_.empty(); }
  Term term(const ShapeContext& context) const;

 private:
  cli::Tool& tool_;
  std::string source_, power_, wavelength_, pixel_, polarizability_;
  std::string center_ = "0,0";
  double magnification_ = 1;
};

}  // namespace coldfield::frontend
