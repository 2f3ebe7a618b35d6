# A row of quantum droplets of Dy-164: the ground state of
# H = p^2/2m + V + g |psi|^2 + Phi_dd + gamma |psi|^3, with the dipoles along z, across the trap's long axis.
# Mean-field attraction would collapse the gas, and the Lee-Huang-Yang term stops it. It takes about 10 s on 2 cores.
#
#   make run CONFIG=workflows/examples/droplet-array.yaml
stages:
  grid:
    tool: gen-grid
    options: {species: Dy164, points: [144, 42, 54], length: [21um, 6.2um, 15um]}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: [50Hz, 140Hz, 170Hz]}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap}
    options:
      gaussian: [2.8um, 0.5um, 1.8um]
      atoms: 32000
      scattering-length: 84a0
      dipolar-length: auto
      lhy: auto
  ground:
    tool: evolve
    input: start
    options: {ground-state: true, tolerance: 1e-5}

figures:
  droplets: {plot: map, data: "ground:/psi", column: y, title: Droplets of Dy-164}
