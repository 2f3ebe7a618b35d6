# When a doubly charged vortex splits: the Bogoliubov modes of i dpsi/dt = [-lap/2 + r^2/2 + g |psi|^2] psi.
# Its core mode has negative energy. Wherever that meets a mode of positive energy, the two grow together.
# It takes about 25 s on 2 cores.
#
#   coldfield-study workflows/examples/vortex-splitting.yaml
sweep:
  g: {from: 10, to: 190, step: 10}

stages:
  grid:
    tool: gen-grid
    options: {points: [80, 80], length: [15, 15]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: [1, 1]}
  start:
    tool: init-wfc
    input: grid
    options: {gaussian: [1, 1], winding: 2}
  vortex:
    tool: evolve
    input: start
    inputs: {potential: trap}
    options: {g: $g, ground-state: true, keep-start: true}
  modes:
    tool: analyze-modes
    input: vortex
    options: {count: 6}

columns:
  growth: {data: "modes:/growth_rate", take: max}
  negative: modes:/@negative_energy_modes

figures:
  growth: {plot: sweep, x: g, y: growth, title: The rate at which the vortex splits}
  modes: {data: modes}
