description: The reproduction of the adiabatic paper, and the scaling of the corrected method.
type: object
additionalProperties: false
properties:
  rows:
    description: Samples of normal random data. The paper does not give their number.
    type: integer
    minimum: 20
  real_data:
    description: Real datasets whose random columns are swept, beside the normal data.
    type: array
    uniqueItems: true
    items: {enum: [breast_cancer, digits]}
  qubits:
    description: The values of n in the sweep over n, where k is n/2 rounded down.
    type: array
    minItems: 2
    uniqueItems: true
    items: &qubits {type: integer, minimum: 2, maximum: 14}
  sweep_qubits: {<<: *qubits, description: The n of the sweeps over k and the penalty.}
  penalty_factors:
    description: Multiples of the library's sufficient penalty.
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, minimum: 1}
