# A vortex and an antivortex in a uniform periodic gas: i dpsi/dt = [-lap/2 + g |psi|^2] psi, with a healing length of 1.
# At a distance d they travel at 1/d, and their periodic images add pi d/area. Their cores give the
# incompressible energy a k^-3 tail. It takes about 4 s on 2 cores.
#
#   make run CONFIG=workflows/examples/vortex-pair.yaml
stages:
  grid:
    tool: gen-grid
    options: {points: [256, 256], length: [80, 80]}
  pair:
    tool: init-wfc
    input: grid
    options: {uniform: true, g: 6400, imprint: {repeat: ["-5,5,1", "-5,-5,-1"]}}
  run:
    tool: evolve
    input: pair
    options: {time: 100, records: 50, vortices: true}
  spectrum:
    tool: analyze-spectrum
    input: run

figures:
  pair: {plot: map, data: "run:/psi", show: phase}
  speed: {plot: points, data: "run:/vortices/x"}
  spectrum: {plot: series, data: "spectrum:/spectrum/incompressible", log: true, logx: true, slope: -3}
