# A Kibble-Zurek quench of a uniform 2D gas, by the projected stochastic equation
# dpsi = P[-i H psi dt - gamma (H - mu) psi dt + sqrt(2 gamma T) dW].
# mu rises through 0 over the time tau, and the slower it does, the fewer vortices the new condensate traps.
# It takes about 5 s on 2 cores.
#
#   make run CONFIG=workflows/examples/kibble-zurek.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [128, 128], length: 64}
  start:
    tool: init-wfc
    input: grid
    options: {uniform: true, g: 0.01, damping: 0.3, temperature: 0.5, cutoff: 4.5}
  fast:
    tool: evolve
    input: start
    options: {chemical-potential: "min(t/10 - 1, 1)", time: 40}
  slow:
    tool: evolve
    input: start
    options: {chemical-potential: "min(t/80 - 1, 1)", time: 180}
  fast-vortices: {tool: analyze-vortices, input: fast}
  slow-vortices: {tool: analyze-vortices, input: slow}

figures:
  fast: {plot: map, data: ["fast:/psi", fast-vortices], title: A fast quench}
  slow: {plot: map, data: ["slow:/psi", slow-vortices], title: A slow quench}
