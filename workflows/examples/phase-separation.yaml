# Two condensates demix: i dpsi_c/dt = [-lap/2 + V + sum_d g_cd |psi_d|^2] psi_c.
# A pulse puts half of a trapped cloud into a second state. With g12^2 > g11 g22 the mixture is unstable, and
# its noise grows into domains. It takes about 5 s on 2 cores.
#
#   make run CONFIG=workflows/examples/phase-separation.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [192, 192], length: 22}
  trap:
    tool: gen-potential
    input: grid
    options: {harmonic: 1}
  start:
    tool: init-wfc
    input: grid
    inputs: {potential: trap}
    options: {thomas-fermi: true, g: 3000}
  ground:
    tool: evolve
    input: start
    options: {ground-state: true}
  quench:
    tool: evolve
    input: ground
    options: {populations: [1, 1], g: [3000, 3600, 3000], noise: 0.005, time: 6, frames: 6, frame-content: density}

figures:
  domains: {plot: frames, data: "quench:/frames/density", title: Phase separation}
