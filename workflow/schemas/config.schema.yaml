description: The study's config. Each other schema in this folder describes the section of its name.
type: object
additionalProperties: false
properties:
  seeds: {description: "Seeds 0 to seeds - 1 are run.", type: integer, minimum: 1}
  seeds_per_job:
    description: Seeds in one job. More seeds leave the full blocks as they are.
    type: integer
    minimum: 1
  figure_dataset:
    description: The dataset of the classifier paper's figures and appendices.
    type: string
  datasets:
    description: Datasets by name. A null leaves one out.
    type: object
    propertyNames: {pattern: "^[A-Za-z]\\w*$"}
    additionalProperties:
      type: [object, "null"]
      additionalProperties: false
      required: [generator, train, test, embedding]
      properties:
        generator:
          description: A synthetic generator, "real" for bundled data, or "table" for your file.
          enum: [circles, havlicek, havlicek_2pi, moons, checkerboard, tiles, real, table]
        name: {description: Which bundled dataset., enum: [breast_cancer, wine, digits]}
        path: {description: "Your table, from where the command is typed.", type: string}
        label: {description: "The table's label column, with two classes.", type: string}
        train: {description: Training rows (m)., type: integer, minimum: 10, maximum: 2000}
        test: {description: Test rows (M)., type: integer, minimum: 2, maximum: 20000}
        standardise:
          description: The rows that set each column's mean and variance.
          enum: [none, train, all]
        components:
          description: Keep this many whitened principal components of the training rows.
          type: integer
          minimum: 1
        scale: {description: Multiplies every column., type: number, exclusiveMinimum: 0}
        repeat: {description: Qubits for each column., type: integer, minimum: 1}
        embedding:
          description: Built-in embeddings joined by "+" (left first), or "module:function".
          type: string
          pattern: "^((angle|iqp|chain)(\\+(angle|iqp|chain))*|[\\w.]+:\\w+)$"
        C: {description: Replaces classifiers.C for this dataset., type: number, exclusiveMinimum: 0}
        margin:
          description: Table 1's bounds take this γ where γ* is larger.
          type: [number, "null"]
          exclusiveMinimum: 0
        studies:
          description: The studies that use this dataset. By default, both.
          type: array
          items: {enum: [paper, frugal]}
      allOf:
        - if: {required: [generator], properties: {generator: {const: real}}}
          then: {required: [name]}
        - if: {required: [generator], properties: {generator: {const: table}}}
          then: {required: [path, label]}
