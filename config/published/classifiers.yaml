# What "Shot-frugal and Robust quantum kernel classifiers" reports. Only ever compared against.
# Each table gives, for each row, one value for each of its quantities. The ledger judges whole
# numbers as counts, and decimals as values.
tables:
  table_1:
    quantities:
      - "N_sg, GATES"
      - "N_practical, GATES"
      - "N_sg, SWAP"
      - "N_practical, SWAP"
      - margin error
      - margin error at libsvm's tolerance
    rows:
      circles: [18000, 4900, 70000, 25000, 0.13, 0.13]
      havlicek: [330, 110, 1310, 540, 0.13, 0.13]
      moons: [20000, 2500, 78000, 9700, 0.14, 0.14]
      checkerboard: [45000, 7100, 180000, 33000, 0.12, 0.12]
    assumptions: [hard_margin, dual_solution, search_step]
  table_2:
    quantities: &circuits
      ["N, program 8, GATES", "N, program 47, GATES", "N, program 8, SWAP", "N, program 47, SWAP"]
    rows:
      circles: [8192, 256, 65536, 1024]
      havlicek: [128, 16, 512, 128]
      moons: [8192, 64, 32768, 256]
      checkerboard: [16384, 256, 65536, 1024]
    assumptions: [hard_margin, dual_solution, first_success]
  table_3:
    quantities:
      - "N, program 8"
      - "N, program 47"
      - "N, program 57"
      - "N, program 62"
      - "N, program 68"
      - support vectors, program 8
      - support vectors, program 47
      - support vectors, program 57
      - support vectors, program 62
      - support vectors, program 68
    rows:
      circles: [16384, 128, 512, 4096, 8192, 8, 40, 40, 6, 9]
      havlicek: [512, 32, 16, 512, 512, 9, 39, 40, 6, 9]
      moons: [4096, 64, 128, 1024, 2048, 7, 48, 48, 7, 10]
      checkerboard: [65536, 512, 2048, 32768, 131072, 20, 94, 94, 22, 15]
    assumptions: [hard_margin, dual_solution, first_success, pruning, estimates]
  table_4:
    quantities: [training rows, test rows, test accuracy]
    # We copy these from the paper, so they are not claims.
    settings: [training rows, test rows]
    rows:
      circles: [40, 360, 1.0]
      havlicek: [40, 40, 1.0]
      moons: [50, 350, 1.0]
      checkerboard: [100, 300, 1.0]
    assumptions: [hard_margin]
  table_5:
    quantities: *circuits
    rows:
      circles: [16384, 256, 65536, 1024]
      havlicek: [512, 32, 2048, 256]
      moons: [4096, 64, 8192, 512]
      checkerboard: [16384, 512, 65536, 4096]
    assumptions: [hard_margin, dual_solution, first_success]
  table_6:
    quantities:
      - accuracy, unmitigated nominal
      - accuracy, mitigated nominal
      - accuracy, unmitigated robust
      - accuracy, mitigated robust
      - accuracy, exact nominal
    rows:
      Eq. 115: &table_6 [0.8, 0.975, 1.0, 1.0, 1.0]
      Eq. 116: *table_6
    assumptions: [circles, hard_margin, channel]

# Figure 8: the exact classifier's test accuracy, by the shots of its training matrix.
training_noise: {10: 0.722, 100: 0.908, 200: 0.944, 400: 1.0}
# Section V.2: the shots that a confidence interval of 0.1 takes.
train_shots: 400

assumptions:
  circles: make_circles with 400 points and no noise, standardised, embedded by RX rotations.
  havlicek: >-
    One IQP layer on [0, 2π)², labelled by a Haar-random observable with a gap of 0.3.
  moons: >-
    make_moons with 400 points and no noise, unscaled; IQP, then RX, as the text says.
    moons_rx_first is the other order, standardised.
  checkerboard: >-
    A 4×4 board, standardised and multiplied by 3.2, in a two-qubit IQP embedding. That kernel has
    rank 13, so a hard margin generically has at most 14 support vectors, not the paper's 20.
    checkerboard_4q repeats both features on four qubits.
  hard_margin: The paper gives no C. At 1000 the margin is hard, and the numbers no longer move.
  dual_solution: >-
    The kernels are singular, so program 8 does not fix β, while the bounds depend on ‖β‖.
    We take β = yα from the dual.
  search_step: Algorithm 1 raises N by 10% a step, and counts failures as Eq. 39 does.
  first_success: >-
    A cell is the first power of two at which every trial gives every point the exact nominal
    classifier's label. A seed that never gets there stays in the median as "not reached".
  pruning: A weight below a millionth of the largest is zero, for every solver.
  estimates: >-
    An estimated matrix is drawn once for each pair and mirrored. Where Eq. 60's matrix is
    indefinite, its shift is raised just enough.
  simulation: >-
    Theorems are simulated with GATES on the figures' dataset, at the N that they give. Theorem 2
    takes γ = 0.5 on the test set, and Theorem 5 takes ε = 0.1.
  channel: >-
    Eqs. 115 and 116 disagree, so both are run. Mitigation divides by q, and the robust program
    then uses c/q. Robust accuracies are taken at the largest N.
