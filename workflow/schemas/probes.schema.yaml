description: The probe classifier, against FrugalSVC, the paper's programs and measured matrices.
type: object
additionalProperties: false
properties:
  datasets:
    description: Public tables, by their names in shofar.datasets.real.load_public.
    <<: &names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  paper_datasets:
    description: Those of the top-level datasets that are compared with the paper's best.
    <<: *names
  embeddings: {description: Built-in embeddings for the public tables., <<: *names}
  seeds:
    description: Seeds for each public table. A rival's setting is chosen on the other seeds.
    type: integer
    minimum: 2
  delta:
    description: The chance of a wrong certificate for a point; on the paper's data, in a test set.
    <<: &chance {type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.5}
  split:
    description: How a public table becomes points.
    type: object
    additionalProperties: false
    properties:
      train: {description: Training rows., type: integer, minimum: 40}
      test: {description: The most test rows., <<: &count {type: integer, minimum: 1}}
      qubits: {description: The most whitened principal components., <<: *count}
      scale: {description: Multiplies every component., type: number, exclusiveMinimum: 0}
  prediction_shots:
    description: The shots for a point at which one round is measured.
    <<: &budgets
      type: object
      additionalProperties: false
      properties:
        probes: {description: "For ProbeClassifier, rising.", <<: &counts {type: array, minItems: 1, items: *count}}
        rivals: {description: "For its rivals, rising.", <<: *counts}
  training_shots:
    description: The shots in all at which training is measured.
    <<: *budgets
  wide:
    description: A qubit for each column of a table, with 2% readout error.
    type: object
    additionalProperties: false
    properties:
      datasets: {description: Public tables., <<: *names}
      embeddings: {description: Embeddings that stay shallow., <<: *names}
      seeds: {description: Seeds for each., <<: *count}
      train: {description: Training rows., <<: *count}
      test: {description: The most test rows., <<: *count}
      train_budget: {description: Shots for training., <<: *count}
      max_shots: {description: The most shots for a point., <<: *count}
  coverage:
    description: The simulation of the guarantees' hardest cases.
    type: object
    additionalProperties: false
    properties:
      deltas: {description: The values of δ., type: array, minItems: 1, items: *chance}
      predictions: {description: Simulated predictions in each case., <<: *count}
