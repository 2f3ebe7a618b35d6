# The critical point of 2D Model A (C = J = 0), where the Binder cumulants of different sizes cross.
# H = sum (grad sigma)^2/2 - sigma^2/2 + sigma^4/24, and T = 4.463 on an infinite lattice.
# About 2.5 minutes on 2 cores. lattice-critical.yaml is the full study.
#
#   make run CONFIG=workflows/examples/lattice-binder.yaml
stages:
  small:
    tool: lattice-sim
    options:
      <<: &scan
        temperature: [4.38, 4.45, 4.52, 4.59]
        coupling: 0
        mean-n: 0
        gamma-a: 0.15
        gamma-b: 0.15
        dt: 0.15
        modes: 1
        replicas: 4
      points: [24, 24]
      seed: 24
      thermalize: 20000
      steps: 800000
      measure-every: 100
  large:
    tool: lattice-sim
    options: {<<: *scan, points: [48, 48], seed: 48, thermalize: 60000, steps: 1e6, measure-every: 400}
  table:
    tool: analyze-lattice
    input: [small, large]
    outputs: {csv: csv}

figures:
  binder: {plot: binder, data: table, title: Model A in 2D}
