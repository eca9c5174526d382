# The same rules, small. Its numbers show that the workflow runs; they are not results.
seeds: 2
seeds_per_job: 2

datasets:
  moons: null
  checkerboard: null
  havlicek_angle: null
  breast_cancer: null
  digits: null

classifiers:
  max_log2_shots: 15
  trials: 50
  device_noise: {trials: 25}
  coverage: {trials: 50, refits: 1}

readings:
  {rx_first: null, unscaled_moons: null, exact_margin: null, each_qubit: null, text_only: null}

adiabatic:
  qubits: [4, 6, 8]
  sweep_qubits: 5
  penalty_factors: [1, 4]

selection:
  enumerated_k: [2, 3]
  problems: {copies_200: null, mixtures_500: null, copies_500: null}
  accuracy: {datasets: [hepatitis, vehicle0], splits: 1}
  shots: {datasets: [wine], k: [2, 3]}

frugal:
  coverage: {predictions: 2000}

probes:
  datasets: [wisconsin]
  paper_datasets: [circles]
  embeddings: [angle]
  seeds: 2
  split: {train: 60, test: 60, qubits: 3}
  prediction_shots: {probes: [4, 64, 1024], rivals: [4, 64, 1024, 65536]}
  training_shots: {probes: [2000, 60000], rivals: [2000, 60000, 2000000]}
  wide: {datasets: [ionosphere], embeddings: [chain], seeds: 1, train: 60, test: 40, train_budget: 30000}
  coverage: {predictions: 1000}
