# The full study. Each key is described in workflow/schemas/. Another config file needs to hold
# only what differs from this one.
seeds: 20
seeds_per_job: 20
figure_dataset: circles

datasets:
  circles:
    {generator: circles, train: 40, test: 360, standardise: all, embedding: angle, margin: 0.9}
  havlicek: {generator: havlicek, train: 40, test: 40, embedding: iqp}
  moons: {generator: moons, train: 50, test: 350, standardise: all, embedding: iqp+angle}
  checkerboard:
    {generator: checkerboard, train: 100, test: 300, standardise: all, repeat: 2, embedding: iqp}
  havlicek_angle: {generator: havlicek, train: 40, test: 40, embedding: angle, studies: []}
  breast_cancer: &real
    generator: real
    name: breast_cancer
    train: 200
    test: 200
    standardise: train
    components: 5
    scale: 0.5
    embedding: angle
    C: 10
    studies: [frugal]
  wine: {<<: *real, name: wine, train: 100, test: 78}
  digits: {<<: *real, name: digits, train: 150, test: 200}

classifiers:
  C: 1000
  delta: 0.01
  max_log2_shots: 18
  trials: 200
  confidence_interval: {l2: 0.1, l1: 0.01}
  pruning: 0.05
  poor_kernel: havlicek_angle
  device_noise: {channel: eq_115, depolarizing: 0.05, amplified: false, train_shots: 400, trials: 100}
  training_noise: {train_shots: [10, 100, 200, 400]}
  coverage:
    {datasets: [circles, havlicek, moons, checkerboard], trials: 100, refits: 3, shots: 4096}

# Other readings of the classifier paper. Each is judged by the same rules as the main one.
readings:
  rx_first:
    source: fitted
    change: Moons applies RX before IQP. The text has the other order.
    datasets: {moons: {embedding: angle+iqp}}
  unscaled_moons:
    source: fitted
    change: Moons is not standardised.
    datasets: {moons: {standardise: none}}
  smaller_board:
    source: fitted
    change: The standardised checkerboard is multiplied by 0.8.
    datasets: {checkerboard: {scale: 0.8}}
  two_qubits:
    source: stated
    change: Checkerboard is embedded on two qubits, as Table 4 says.
    datasets: {checkerboard: {repeat: 1}}
  exact_margin:
    source: stated
    change: Circles' bounds take γ* as Eq. 34 defines it.
    datasets: {circles: {margin: null}}
  eq_116:
    source: stated
    change: The device follows Eq. 116, which removes far less signal than Eq. 115.
    classifiers: {device_noise: {channel: eq_116}}
  each_qubit:
    source: fitted
    change: The device loses λ once for each qubit.
    classifiers: {device_noise: {channel: each_qubit}}
  text_only:
    source: fitted
    baseline: true
    change: >-
      The best guesses without the authors' code: Havlicek on [0, 2π)², moons unscaled, a looser
      checkerboard on two qubits with a scale fitted to Table 4, no pruning, γ* from Eq. 34, and c/q
      in the mitigated program 57.
    datasets:
      circles: {margin: null}
      havlicek: {generator: havlicek_2pi}
      moons: {standardise: none}
      checkerboard: {generator: tiles, scale: 3.2, repeat: 1}
    classifiers: {pruning: 0, device_noise: {amplified: true}}

adiabatic:
  rows: 200
  real_data: [breast_cancer]
  qubits: [4, 6, 8, 10, 12, 14]
  sweep_qubits: 8
  penalty_factors: [1, 2, 4, 8, 16]

selection:
  enumerated_k: [2, 3, 4, 5]
  problems:
    breast_cancer: [5, 10]
    digits: [10, 20]
    mixtures_100: [10, 30]
    copies_200: [10, 20]
    mixtures_500: [20]
    copies_500: [10, 50]
  anneal_steps: 100000
  repeats: 1
  neal_reads: 50
  accuracy:
    datasets: [
      ada, australian, automobile, baseball, boom_bikes, cleveland, communities, compactiv,
      dermatology, hepatitis, hypothyroid, ionosphere, kc1, mortgage, movement_libras,
      residential_building, satimage, segment, spectfheart, splice, sylva, vehicle0, vowel,
    ]
    k: [4, 8]
    splits: 8
    train: 400
    test: 500
  shots:
    datasets: [breast_cancer, wine, digits]
    k: [2, 3, 5, 8]
    folds: 5
    train: 100
    embedding: angle
    spread: 2
    C: 1
    delta: 0.01

frugal:
  delta: 0.01
  predictions: 600
  headline: [circles, havlicek, moons, checkerboard]
  coverage: {deltas: [0.05, 0.001], predictions: 20000}
  planner: {targets: [0.95, 0.99], folds: 5, confidence: 0.95, seed_step: 2}

probes:
  datasets: [pima, saheart, mammographic, ionosphere, wisconsin, ecoli1, segment0, page-blocks0,
    vowel0, haberman, spectfheart, yeast1]
  paper_datasets: [circles, havlicek, moons, checkerboard]
  embeddings: [angle, iqp]
  seeds: 4
  delta: 0.01
  split: {train: 200, test: 300, qubits: 6, scale: 0.5}
  prediction_shots:
    probes: [4, 16, 64, 256, 1024, 4096]
    rivals: [4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576]
  training_shots:
    probes: [2000, 6000, 20000, 60000, 200000]
    rivals: [6000, 20000, 60000, 200000, 600000, 2000000, 20000000]
  wide:
    datasets: [ionosphere, dermatology, spectfheart, splice]
    embeddings: [angle, chain]
    seeds: 2
    train: 200
    test: 200
    train_budget: 300000
    max_shots: 1000
  coverage: {deltas: [0.05, 0.001], predictions: 100000}
