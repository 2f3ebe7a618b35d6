# The l = 2 surface mode of a large spherical condensate: i dpsi/dt = [-lap/2 + r^2/2 + g |psi|^2] psi.
# A short pulse of r^2 Y_20 kicks it. Its frequency is sqrt(2) in the Thomas-Fermi limit, and at most
# sqrt(2 (1 + E_kinetic/E_trap)). The fit is in logs/multipoles.log. It takes about 3 s on 2 cores.
#
#   make run CONFIG=workflows/examples/surface-mode.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [48, 48, 48], length: [18, 18, 18]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: [1, 1, 1]}
  pulse:
    tool: gen-potential
    input: grid
    options: {expr: "0.05 * radius^2 * Ylm(2,0) * sin(pi*t)^2"}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap}
    options: {thomas-fermi: true, g: 10000}
  ground:
    tool: evolve
    input: start
    options: {ground-state: true}
  kicked:
    tool: evolve
    input: ground
    inputs: {potential: [trap, pulse]}
    options: {time: 1, dt: 0.0125}
  run:
    tool: evolve
    input: kicked
    inputs: {potential: trap}
    options: {time: 9, dt: 0.0125, frames: 24, frame-content: density}
  multipoles:
    tool: analyze-multipoles
    input: run
    options: {lmax: 2, fit: [2, 0]}

figures:
  quadrupole:
    plot: series
    x: multipoles:/t
    data: ["multipoles:/mode/moment", "multipoles:/mode/fit"]
    title: The quadrupole moment and its fit
