# What "Shot-frugal and Robust quantum kernel classifiers" reports. Only ever compared against.
# Each table gives, for each row, one value for each of its quantities. A quantity has the name of
# its rule in the ledger, and `uncounted` says why one is not an independent claim.
tables:
  table_1:
    quantities:
      "N_sg, GATES": shots
      "N_practical, GATES": shots
      "N_sg, SWAP": shots
      "N_practical, SWAP": shots
      margin error: share
    uncounted:
      "N_sg, SWAP": Eq. 38 makes it four times the GATES value.
    rows:
      circles: [18000, 4900, 70000, 25000, 0.13]
      havlicek: [330, 110, 1310, 540, 0.13]
      moons: [20000, 2500, 78000, 9700, 0.14]
      checkerboard: [45000, 7100, 180000, 33000, 0.12]
  table_2:
    quantities: &circuits
      "N, program 8, GATES": shots
      "N, program 47, GATES": shots
      "N, program 8, SWAP": shots
      "N, program 47, SWAP": shots
    rows:
      circles: [8192, 256, 65536, 1024]
      havlicek: [128, 16, 512, 128]
      moons: [8192, 64, 32768, 256]
      checkerboard: [16384, 256, 65536, 1024]
  table_3:
    quantities:
      "N, program 8": shots
      "N, program 47": shots
      "N, program 57": shots
      "N, program 62": shots
      "N, program 68": shots
      support vectors, program 8: amount
      support vectors, program 47: amount
      support vectors, program 57: amount
      support vectors, program 62: amount
      support vectors, program 68: amount
    rows:
      circles: [16384, 128, 512, 4096, 8192, 8, 40, 40, 6, 9]
      havlicek: [512, 32, 16, 512, 512, 9, 39, 40, 6, 9]
      moons: [4096, 64, 128, 1024, 2048, 7, 48, 48, 7, 10]
      checkerboard: [65536, 512, 2048, 32768, 131072, 20, 94, 94, 22, 15]
  table_4:
    # We copy the sizes from the paper, so they have no rule.
    quantities: {training rows: null, test rows: null, test accuracy: share}
    rows:
      circles: [40, 360, 1.0]
      havlicek: [40, 40, 1.0]
      moons: [50, 350, 1.0]
      checkerboard: [100, 300, 1.0]
  table_5:
    quantities: *circuits
    uncounted:
      "N, program 8, GATES": &repeat Table 3 reports the same experiment.
      "N, program 47, GATES": *repeat
    rows:
      circles: [16384, 256, 65536, 1024]
      havlicek: [512, 32, 2048, 256]
      moons: [4096, 64, 8192, 512]
      checkerboard: [16384, 512, 65536, 4096]
  table_6:
    quantities:
      accuracy, unmitigated nominal: share
      accuracy, mitigated nominal: share
      accuracy, unmitigated robust: share
      accuracy, mitigated robust: share
    rows:
      circles: [0.8, 0.975, 1.0, 1.0]

# Section IV: N_sg over N_practical, and SWAP's N_practical over that of GATES.
looseness: [3, 5]
circuit_ratio: 4
# Section V.2: the shots that a confidence interval of 0.1 takes.
train_shots: 400
# Appendix G: the N at which each robust classifier reproduces the exact one.
device_shots: {mitigated: &mitigated 256, unmitigated: &unmitigated 1024}
# Figure 8: the exact classifier's test accuracy, by the shots of its training matrix.
training_noise: {10: &t10 0.722, 100: &t100 0.908, 200: &t200 0.944, 400: &t400 1.0}

# The points of each figure that the text or a table states, by dataset.
marks:
  circles:
    figure_1:
      - {panel: a, series: mean accuracy, shots: 512, value: 0.85}
      - {panel: a, series: reliability, shots: 512, value: 0}
      - {panel: a, series: reliability, shots: 8192, value: 1}
    figure_3:
      - {panel: a, series: "theory, GATES", margin: 0.9, value: 18000}
      - {panel: a, series: "practical, GATES", margin: 0.9, value: 4900}
      - {panel: a, series: "theory, SWAP", margin: 0.9, value: 70000}
      - {panel: a, series: "practical, SWAP", margin: 0.9, value: 25000}
      - {panel: b, series: exact classifier, margin: 1, value: 0.13}
    figure_4:
      - {panel: a, series: nominal SVM, shots: 8192, value: 1}
      - {panel: a, series: program 47, shots: 1, value: 1}
      - {panel: b, series: program 47, shots: 256, value: 1}
    figure_5:
      - {panel: a, series: nominal SVM, shots: 16384, value: 1}
      - {panel: b, series: program 47, shots: 128, value: 1}
      - {panel: c, series: nominal SVM, shots: 16384, value: 1}
      - {panel: d, series: program 57, shots: 512, value: 1}
    figure_7:
      - {panel: d, series: mitigated robust, shots: *mitigated, value: 1}
      - {panel: d, series: unmitigated robust, shots: *unmitigated, value: 1}
    figure_8:
      - {panel: a, series: T = 10, shots: 262144, value: *t10}
      - {panel: a, series: T = 100, shots: 262144, value: *t100}
      - {panel: a, series: T = 200, shots: 262144, value: *t200}
      - {panel: a, series: T = 400, shots: 262144, value: *t400}
      - {panel: b, series: T = 400, shots: 16384, value: 1}

# Every setting that a verdict rests on, and where it comes from. Braces are filled from the config.
settings:
  - source: stated
    setting: >-
      Sizes and embeddings are those of Table 4, and the classes are balanced. Moons applies IQP and
      then RX. δ is {classifiers[delta]}, and each N has {classifiers[trials]} trials.
  - source: stated
    setting: >-
      Appendix G's device follows Eq. 115, at λ = {classifiers[device_noise][depolarizing]}. Program
      57 runs unmodified, with Δ = {classifiers[confidence_interval][l2]}.
  - source: authors' code
    setting: >-
      Circles and moons have no noise. They and the checkerboard are standardised. Havlicek's points
      come from [−50, 50]², with a gap of 0.3 [2: src/exp_utils.py, src/qml_utils.py].
  - source: authors' code
    setting: >-
      The checkerboard is 16 Gaussian clusters of spread 0.01, 0.4/3 apart, with both features
      repeated on four qubits [2: src/exp_utils.py, Debug_Primal/workscript_utils.py]. This overrules
      Table 4, whose two qubits give a kernel of too low a rank for Table 3's support vectors.
  - source: authors' code
    setting: >-
      C is {classifiers[C]} [2: qkw_new_primal_dual.py]. The code's default of 1 cannot give Table 1.
      The nominal β is yα from the dual, as in their use of libsvm: the kernels are singular, so
      program 8 alone does not fix it.
  - source: authors' code
    setting: >-
      A robust program keeps the weights above {classifiers[pruning]:.0%} of its largest. Where an
      estimated matrix leaves it non-convex, the diagonal is raised just enough [3: math_utils.py].
  - source: inferred
    setting: >-
      Circles' bounds take γ = 0.9. Figure 3 puts γ* between 0.9 and 1, and Table 1's margin error
      rules out 1.
  - source: inferred
    setting: >-
      An estimated matrix is drawn once for each pair and mirrored, since the programs need a
      symmetric one. The authors' code draws every entry.
  - source: inferred
    setting: >-
      A cell of Tables 2, 3 and 5 is the first power of two at which every trial gives every point
      the exact nominal label. Algorithm 1 raises N by a tenth at each step, and counts failures as
      Eq. 39 does. Table 6's robust accuracies are taken at the largest N.
  - source: inferred
    setting: >-
      Each theorem is simulated at the N that it gives, cut to two digits. Theorem 2 takes γ = 0.5 on
      the test set, and Theorem 5 takes ε = 0.1. Appendix B's poor kernel is the angle embedding of
      Havlicek's points.
