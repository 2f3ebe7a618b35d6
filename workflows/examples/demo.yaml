# A rotating condensate: i dpsi/dt = [-lap/2 + V + g |psi|^2 - Omega Lz] psi.
# Finds the vortex lattice, then squeezes the trap a little and follows the cloud in real time.
#
#   make demo
stages:
  grid:
    tool: gen-grid
    options: {points: [160, 160], length: [24, 24]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: [1, 1]}
  gauge:
    tool: gen-gauge
    input: grid
    options: {rotation: 0.85}
  start:
    tool: init-wfc
    input: grid
    options: {gaussian: [3, 3]}
  ground:
    tool: evolve
    input: start
    inputs: {potential: trap, gauge: gauge}
    options: {g: 1000, ground-state: true}
  squeezed:
    tool: gen-potential
    input: grid
    options: {harmonic: [1.1, 1.1]}
  run:
    tool: evolve
    input: ground
    inputs: {potential: squeezed}
    options: {time: 8, frames: 24, records: 192}
  field:
    tool: analyze-curl
    input: gauge
    options: {order: 8}

figures:
  density: {plot: map, data: "ground:/psi", title: Rotating ground state}
  phase: {plot: map, data: "ground:/psi", show: phase, title: Rotating ground state}
  frames: {plot: frames, data: "run:/frames/psi", title: After the trap is squeezed}
  energy:
    plot: series
    data:
      - run:/observables/energy
      - run:/observables/kinetic
      - run:/observables/potential
      - run:/observables/interaction
      - run:/observables/rotation
    title: The energy and its terms
