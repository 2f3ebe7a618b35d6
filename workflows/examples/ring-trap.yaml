# From light to atoms: a hologram of a ring, the light that its 8-bit picture really makes, the dipole
# potential of that light, and a persistent current of rubidium in it.
#
#   make run CONFIG=workflows/examples/ring-trap.yaml
stages:
  hologram:
    tool: gen-hologram
    options:
      slm: [400, 300]
      pixel: 20um
      wavelength: 1064nm
      focal-length: 200mm
      beam-waist: 2.4mm
      expr: exp(-2*(r - 0.45mm)^2/(0.16mm)^2)
      signal: r < 0.85mm
      offset: [0.9mm, 0.9mm]
    outputs: {png: png}
  light:
    tool: propagate-light
    input: hologram:/field
    options: {method: fraunhofer, focal-length: 200mm, padded: [1200, 1200]}
  grid:
    tool: gen-grid
    options: {species: Rb87, points: [160, 160], length: [56um, 56um]}
  trap:
    tool: gen-potential
    input: grid
    inputs: {light: "light:/field"}
    options: {light-power: 1mW, light-center: [0.9mm, 0.9mm], magnification: 1/30}
  start:
    tool: init-wfc
    input: grid
    options: {torus: [15um, 2um], winding: 3}
  current:
    tool: evolve
    input: start
    inputs: {potential: trap}
    options: {atoms: 1e4, scattering-length: 100a0, transverse: 500Hz, ground-state: true, keep-start: true}
  run:
    tool: evolve
    input: current
    options: {time: 100ms, records: 50}

figures:
  hologram: {plot: map, data: "hologram:/levels", title: The picture on the modulator}
  target: {plot: map, data: ["hologram:/focus/target", "hologram:/focus/intensity"]}
  light: {plot: map, data: "light:/field", log: true, window: [-2, 3, -2, 3], title: The focal plane}
  potential: {plot: map, data: "trap:/V", title: The dipole potential}
  density: {plot: map, data: "run:/psi", title: The condensate after 100 ms}
  phase: {plot: map, data: "run:/psi", show: phase, title: Three turns of phase}
  current: {plot: series, data: "run:/observables/lz", range: [0, 4], title: The current persists}
