description: The reproduction of the classifier paper.
type: object
additionalProperties: false
properties:
  C: {description: The weight of the hinge loss., type: number, exclusiveMinimum: 0}
  delta:
    description: Every failure probability of the paper (δ₁, δ₂, δ′₁, δ′₂ and δ_target).
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 0.5
  max_log2_shots:
    description: Sweeps run over N = 2^0 to 2 to this power.
    type: integer
    minimum: 9
    maximum: 30
  trials: &trials {description: Monte Carlo trials at each N., type: integer, minimum: 1}
  confidence_interval:
    description: Δ of the estimated training matrix, which sets its shots T.
    type: object
    additionalProperties: false
    properties:
      l2: {description: For program 57., type: number, minimum: 0.0001}
      l1: {description: For program 68., type: number, minimum: 0.0001}
  pruning:
    description: A robust program keeps the weights above this share of its largest.
    type: number
    minimum: 0
    exclusiveMaximum: 1
  poor_kernel:
    description: The dataset whose embedding does not suit it, which tests Appendix B.
    type: [string, "null"]
  device_noise:
    description: Appendix G (Table 6 and Figure 7).
    type: object
    additionalProperties: false
    properties:
      channel:
        description: Whether the signal falls to (1 − λ)², to 1 − λ², or to (1 − λ)² for each qubit.
        enum: [eq_115, eq_116, each_qubit]
      amplified:
        description: Whether the mitigated program 57 takes c/q for c. The paper's does not.
        type: boolean
      depolarizing: {description: λ., type: number, minimum: 0, maximum: 0.5}
      train_shots: {description: T., type: integer, minimum: 1}
      trials: *trials
  training_noise:
    description: Appendix H (Figure 8).
    type: object
    additionalProperties: false
    properties:
      train_shots:
        description: The values of T.
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 1}
  coverage:
    description: How often each theorem fails in simulation.
    type: object
    additionalProperties: false
    properties:
      datasets:
        description: Each is simulated with both circuits, as are the figures' and the poor kernel's.
        type: array
        uniqueItems: true
        items: {type: string}
      trials: *trials
      refits:
        description: Estimated matrices for each seed, to test Theorem 4 and Corollary 4.1.
        type: integer
        minimum: 1
      shots: {description: N of the programs under test., type: integer, minimum: 1}
