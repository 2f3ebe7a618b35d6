# A vortex lattice in the rotating frame, i dpsi/dt = [-lap/2 + r^2/2 + g |psi|^2 - Omega Lz] psi, and two ways to disturb it.
# It has nearly Omega/pi vortices in unit area. Erasing one leaves five- and sevenfold defects. A kick by an optical lattice that
# is matched to it but twisted prints their moire pattern on the density. It takes about 10 s on 2 cores.
#
#   make run CONFIG=workflows/examples/vortex-lattice.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [160, 160], length: [27, 27]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: 1}
  frame:
    tool: gen-gauge
    input: grid
    options: {rotation: 0.9}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap, gauge: frame}
    options: {thomas-fermi: true, g: 1500}
  ground:
    tool: evolve
    input: start
    options: {ground-state: true, tolerance: 1e-5, starts: 2}
  order:
    tool: analyze-vortices
    input: ground
    outputs: {csv: csv}
    options: {lattice: true, within: 7}

  erased:
    tool: init-wfc
    input: ground
    options: {erase: [0, 0]}
  vacancy:
    tool: evolve
    input: erased
    options: {time: 4, frames: 20}
  defects:
    tool: analyze-vortices
    input: vacancy
    options: {lattice: true, within: 7}

  light:
    tool: gen-potential
    input: grid
    inputs: {match: ground}
    options: {triangular: "10,twist=-0.4"}
  kicked:
    tool: evolve
    input: ground
    inputs: {kick: light}
    options: {kick-duration: 0.03, time: 0.2}

figures:
  lattice: {plot: map, data: ["ground:/psi", order]}
  defects: {data: defects}
  moire: {plot: map, data: "kicked:/psi", title: The moire pattern after a twisted kick}
