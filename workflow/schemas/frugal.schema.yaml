description: The frugal classifier and the planner, against the paper's classifiers.
type: object
additionalProperties: false
properties:
  delta:
    description: The chance of any wrong certificate in a test set; for the curves, in one point.
    <<: &chance {type: number, exclusiveMinimum: 0, exclusiveMaximum: 0.5}
  predictions:
    description: The test set is measured again until a seed has this many predictions.
    type: integer
    minimum: 1
  headline:
    description: The paper's datasets, whose savings have a mean apart from real data's.
    type: array
    items: {type: string}
  coverage:
    description: The simulation of the guarantees' hardest cases.
    type: object
    additionalProperties: false
    properties:
      deltas: {description: The values of δ., type: array, minItems: 1, items: *chance}
      predictions: {description: Simulated predictions in each case., type: integer, minimum: 1}
  planner:
    description: The check of the planner on the test points.
    type: object
    additionalProperties: false
    properties:
      targets:
        description: The reliabilities to plan for.
        type: array
        minItems: 1
        items: &level {type: number, minimum: 0.5, exclusiveMaximum: 1}
      seed_step:
        description: 2 checks every second seed of a block, as a plan takes over a hundred fits.
        type: integer
        minimum: 1
      folds: {description: Folds of the cross-validation., type: integer, minimum: 2}
      confidence:
        description: How sure a plan is to reach its target.
        <<: *level
