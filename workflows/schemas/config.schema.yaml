$schema: https://json-schema.org/draft/2020-12/schema
title: A Coldfield workflow
type: object
additionalProperties: false
required: [stages]
properties:
  results:
    description: a folder
    type: string
    minLength: 1
  device: {$ref: "#/$defs/device"}
  resources: {$ref: "#/$defs/resources"}
  sweep:
    description: a mapping of parameters, a list of points, or the name of a CSV file
    type: [object, array, string]
    minProperties: 1
    propertyNames: {$ref: "#/$defs/parameter"}
    additionalProperties: {$ref: "#/$defs/factor"}
    minItems: 1
    items: {$ref: "#/$defs/point"}
  columns:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/column"}
  stages:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/stage"}
  figures:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      if: {required: [plot], properties: {plot: {const: sweep}}}
      then: {$ref: "#/$defs/sweep-figure"}
      else: {$ref: "#/$defs/figure"}

$defs:
  name:
    description: a name of letters, digits, - and _ that starts with a letter
    type: string
    pattern: "^[A-Za-z][A-Za-z0-9_-]*$"
    maxLength: 100
  parameter:
    description: a parameter's name of letters, digits and _ that starts with a letter
    type: string
    pattern: "^[A-Za-z][A-Za-z0-9_]*$"
    maxLength: 100
  names:
    description: a name, or a list of them
    type: [string, array]
    minItems: 1
    uniqueItems: true
    items: {type: string}
  device:
    if: {type: string, pattern: "^\\$"}
    else: {enum: [auto, cpu, gpu]}
  sources:
    description: STAGE, STAGE:/name, STAGE.SUFFIX, FILE or FILE:/name, or a list of them
    type: [string, array]
    minLength: 1
    minItems: 1
    items: {type: string, minLength: 1}
  plain:
    description: a number, a text, true, false or a list
    type: [number, string, boolean, array]
    minLength: 1
    minItems: 1
    items: {type: [number, string]}
  # A mapping is never a value itself: its key says how to use the values in it.
  value:
    if: {type: object}
    then:
      additionalProperties: false
      minProperties: 1
      properties:
        repeat: {type: array, items: {$ref: "#/$defs/plain"}}
    else: {$ref: "#/$defs/plain"}

  point:
    description: "a point, such as {g: 100, omega: 0.5}"
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/parameter"}
    additionalProperties: {$ref: "#/$defs/plain"}
  factor:
    if: {type: object}
    then:
      additionalProperties: false
      properties:
        from: {type: [number, string]}
        to: {type: [number, string]}
        step: {type: [number, string]}
        count: {type: integer, minimum: 2}
        log: {type: boolean}
        table: {type: string}
      if: {required: [table]}
      then: {description: "a table alone, as in {table: points.csv}", maxProperties: 1}
      else: {required: [from, to]}
    else:
      description: a value, a list of values or of points, a range or a table
      type: [number, string, boolean, array]
      minItems: 1
      items:
        if: {type: object}
        then: {$ref: "#/$defs/point"}
        else: {$ref: "#/$defs/plain"}
  column:
    type: [string, object]
    additionalProperties: false
    properties:
      data: {type: string}
      formula: {description: "a formula, such as sqrt(2*g)", type: [string, number]}
      units: {description: "a unit, such as Hz", type: string, minLength: 1, maxLength: 100}
      take:
        if: {type: integer}
        else: {enum: [last, first, mean, std, min, max, sum, count, all, frequency, amplitude]}
  resources:
    type: object
    additionalProperties: false
    properties:
      mem_mb: {type: integer, minimum: 1}
      runtime: {$ref: "#/$defs/minutes"}
      max_runtime: {$ref: "#/$defs/minutes"}
      slurm_account: {type: [string, integer]}
      slurm_partition: {type: string}
      gpu_partition: {type: string}
      gpu_model: {type: string}
      constraint: {type: string}
      qos: {type: string}
      slurm_extra: {type: string}
  minutes: {description: a whole number of minutes, type: integer, minimum: 1}

  stage:
    type: object
    additionalProperties: false
    required: [tool]
    properties:
      tool:
        description: a name of a tool, or a script's path such as ./fit.py; arguments go under options
        type: string
        pattern: "^([A-Za-z][A-Za-z0-9_.-]*|[^\\x00]*/[^\\x00]*)$"
        maxLength: 1000
      input: {$ref: "#/$defs/sources"}
      inputs:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/sources"}
      options:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/value"}
      outputs:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties:
          description: a file suffix such as png or spots.csv
          type: string
          pattern: "^[A-Za-z0-9_-]+(\\.[A-Za-z0-9]+)*$"
      device: {$ref: "#/$defs/device"}
      threads: {type: integer, minimum: 1}
      batch: {type: integer, minimum: 1}
      combine: {$ref: "#/$defs/names"}
      resources: {$ref: "#/$defs/resources"}

  sweep-figure:
    type: object
    additionalProperties: false
    required: [x, y]
    properties:
      plot: true
      x: {type: string}
      y: {$ref: "#/$defs/names"}
      curve: {$ref: "#/$defs/names"}
      color: {type: string}
      error: {type: string}
      average: {$ref: "#/$defs/names"}
      title: {type: string}
      log: {type: boolean}
      logx: {type: boolean}
      range: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
      format: {enum: [png, pdf, svg]}

  figure:
    type: object
    additionalProperties: false
    required: [data]
    properties:
      plot: {enum: [auto, map, frames, series, points, binder, sweep]}
      data: {$ref: "#/$defs/sources"}
      combine: {$ref: "#/$defs/names"}
      show: {enum: [value, density, magnitude, phase, imaginary]}
      x: {type: string}
      title: {type: string}
      log: {type: boolean}
      range: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
      window: {type: array, items: {type: number}, minItems: 4, maxItems: 4}
      logx: {type: boolean}
      slope: {type: number}
      slice: {type: string}
      column: {type: string}
      marks: {type: boolean}
      dpi: {type: number}
      fps: {type: number}
      every: {type: integer, minimum: 1}
      format: {enum: [png, pdf, svg, gif, mp4]}
