# Time of flight of a Thomas-Fermi cigar: i dpsi/dt = [-lap/2 + g |psi|^2] psi, once the trap is off.
# The tight axes expand fastest, so the cigar turns into a pancake. Castin and Dum's equations,
# s_i'' = w_i^2/(s_i s_x s_y s_z), give the widths. It takes about 3 s on 2 cores.
#
#   make run CONFIG=workflows/examples/expansion.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [80, 48, 48], length: [26, 9.5, 9.5]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: [1, 3, 3]}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap}
    options: {thomas-fermi: true, g: 8000}
  ground:
    tool: evolve
    input: start
    options: {ground-state: true}
  flight:
    tool: evolve
    input: ground
    options: {flight: true, time: 3, frames: 12, frame-column: z}

figures:
  expansion: {plot: frames, data: "flight:/frames/column_density", title: A cigar turns into a pancake}
  widths:
    plot: series
    data: ["flight:/observables/width_x", "flight:/observables/width_y"]
    title: The widths cross
