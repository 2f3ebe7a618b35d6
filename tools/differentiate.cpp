#include "cli/tool.hpp"
#include "frontend/stencil/differentiation.hpp"

using namespace coldfield;

int main(int argc, char** argv) {
  cli::Tool tool("differentiate",
                 "Finite differences of a real or complex dataset on a uniform mesh of 1 to 3 axes.\n"
                 "The array's last axis is x. Each operator writes a dataset of its own name.",
                 "differentiate f.h5:/f --spacing 0.1,0.2 --op dx,dxy,laplacian --order 6 -o d.h5");
  frontend::DifferentiationOptions options{.scheme = {.dissipation_radius = 0, .dissipation_strength = 0.1}};
  stencil::Scheme& scheme = options.scheme;
  tool.option("field", &options.inputs,
              "A dataset. A vector is one for each component, or one with the components on its first axis")
      .placeholder("FILE:/name")
      .required();
  tool.option("--op", &options.operators,
              "Any of dx dy dz, dxx dxy dxz dyy dyz dzz, gradient, hessian, laplacian, divergence, curl, "
              "advection, dissipation")
      .placeholder("LIST")
      .required();
  tool.option("--order", &scheme.order, "Order of accuracy").choices({"2", "4", "6", "8"});
  tool.option("--spacing", &options.mesh.spacing,
              "Distance between points (default: from the file's grid or dimension scales)")
      .placeholder("DX,DY,DZ");
  tool.option("--dims", &options.mesh.dims, "How many of the last axes are space; the others count frames")
      .within(1, 3);
  tool.option(
          "--boundary", &options.boundaries,
          "one-sided (the default, at full order), reduced (stepwise down to order 2), periodic, or a "
          "mirror: "
          "even-cell, odd-cell, even-vertex, odd-vertex. One for all axes or one for each, and LOW:HIGH for "
          "unlike faces. Repeat the option to give each component its own")
      .placeholder("X,Y,Z");
  tool.section("Advection and dissipation");
  tool.option(
          "--beta", &options.beta,
          "For advection, beta . grad f: constants BX,BY,BZ, or FILE:/name once for each component or once "
          "for "
          "all. The stencil leans towards the sign of beta, which is upwind for df/dt = +beta . grad f; for "
          "df/dt = -v . grad f, give beta = -v")
      .placeholder("BETA");
  tool.option("--radius", &scheme.dissipation_radius,
              "Radius r of the Kreiss-Oliger dissipation, 2 to 5 (default: order/2 + 1)")
      .within(2, 5);
  tool.option("--epsilon", &scheme.dissipation_strength,
              "Its strength: the symbol on each axis is -(epsilon/h) sin^(2r)(k h/2)")
      .within(0, 1e6);
  return tool.run(argc, argv, [&] {
    if (scheme.dissipation_radius == 0) scheme.dissipation_radius = scheme.order / 2 + 1;
    io::OutputFile file(tool.output_path(), "derivatives");
    const std::string summary = frontend::differentiate(tool, options, file);
    tool.commit(file);
    cli::Tool::result(summary);
  });
}
