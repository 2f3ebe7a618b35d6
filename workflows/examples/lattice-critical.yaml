# The critical points of Model A (C = J = 0) from Binder crossings, and z from tau ~ L^z.
# H = sum (grad sigma)^2/2 + mA^2 sigma^2/2 + lambda sigma^4/24. Expect T = 4.463 in 2D and T = 1 in 3D.
# About 40 s on an H100, and hours on a CPU: lattice-binder.yaml is the small version.
#
#   make run CONFIG=workflows/examples/lattice-critical.yaml
stages:
  square-16:
    tool: lattice-sim
    options:
      <<: &square
        temperature: [4.38, 4.42, 4.46, 4.5, 4.54, 4.58]
        coupling: 0
        mean-n: 0
        gamma-a: 0.3
        gamma-b: 0.3
        dt: 0.1
        modes: 1
        no-state: true
      points: [16, 16]
      seed: 16
      replicas: 176
      thermalize: 20000
      steps: 300000
      measure-every: 200
  square-32:
    tool: lattice-sim
    options: {<<: *square, points: [32, 32], seed: 32, replicas: 88, thermalize: 80000, steps: 1e6, measure-every: 500}
  square-64:
    tool: lattice-sim
    options: {<<: *square, points: [64, 64], seed: 64, replicas: 22, thermalize: 300000, steps: 4e6, measure-every: 2000}
  square:
    tool: analyze-lattice
    input: [square-16, square-32, square-64]
    outputs: {csv: csv}

  cube-8:
    tool: lattice-sim
    options:
      <<: &cube
        temperature: [0.985, 0.991, 0.997, 1.003, 1.009, 1.015]
        msq-a: -12.39835
        lambda: 187.637
        coupling: 0
        mean-n: 0
        gamma-a: 0.5
        gamma-b: 0.5
        dt: 0.05
        modes: 1
        no-state: true
      points: [8, 8, 8]
      seed: 8
      replicas: 88
      thermalize: 20000
      steps: 300000
      measure-every: 200
  cube-12:
    tool: lattice-sim
    options: {<<: *cube, points: [12, 12, 12], seed: 12, replicas: 44, thermalize: 40000, steps: 600000, measure-every: 400}
  cube-16:
    tool: lattice-sim
    options: {<<: *cube, points: [16, 16, 16], seed: 16, replicas: 22, thermalize: 80000, steps: 1e6, measure-every: 500}
  cube:
    tool: analyze-lattice
    input: [cube-8, cube-12, cube-16]
    outputs: {csv: csv}

figures:
  square: {plot: binder, data: square, title: Model A in 2D}
  cube: {plot: binder, data: cube, title: Model A in 3D}
