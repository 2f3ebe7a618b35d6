# A vortex ring in a toroidal trap: i dpsi/dt = [-lap/2 + 2 ((r - 4.5)^2 + z^2) + g |psi|^2] psi.
# The ring starts outside the torus's core and circles it, so its length swings. ParaView opens lines.h5 as VTKHDF.
# It takes about 7 s on 2 cores.
#
#   make run CONFIG=workflows/examples/vortex-ring.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [80, 80, 36], length: [17, 17, 7.6]}
  trap:
    tool: gen-potential
    input: grid
    options: {torus: [4.5, 2]}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap}
    options: {thomas-fermi: true, g: 1400}
  ground:
    tool: evolve
    input: start
    options: {ground-state: true, tolerance: 1e-5}
  ring:
    tool: init-wfc
    input: ground
    options: {ring: 5.2}
  run:
    tool: evolve
    input: ring
    options: {time: 10, frames: 20}
  lines:
    tool: analyze-vortices
    input: run

figures:
  ring: {data: lines}
  cut: {plot: frames, data: "run:/frames/psi", slice: y=0}
