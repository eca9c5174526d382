# What "Quantum Adiabatic Feature Selection" reports. Only ever compared against, but for one
# constant that is fitted to the table's first row and is marked wherever it is used.
table:
  - {k: 5, s: 1, alpha: 1, g_min: -7.05986}
  - {k: 10, s: 1, alpha: 1, g_min: -27.0599}
  - {k: 15, s: 1, alpha: 1, g_min: -47.0599}
  - {k: 20, s: 0.999988, alpha: 0.999998, g_min: -67.0592}
  - {k: 25, s: 0.999841, alpha: 0.999982, g_min: -87.0477}
  - {k: 30, s: 0.999959, alpha: 0.99998, g_min: -107.055}

text:
  subsets_10_of_100: 1.0e+12
  time_bound: 0.999
  bound_exponent: -2
  features_on_3_qubits: 5

assumptions:
  normal_data: >-
    The paper gives neither its sample size nor its estimator of MI. Features and target are
    independent standard normal samples in five quantile bins, and the matrix is scaled to Eq. 16.
  table_gap: >-
    The table's negative g_min is read as the second-highest level of Eq. 21's H(s) minus the
    highest, least over s and α in [0, 1]. That reading gives the table's slope.
  fitted_constant: >-
    The table's constant comes from unpublished data. All b and J are set to the one value that
    gives its first row, which breaks Eq. 16.
  rebuilt_figures: The figures are rebuilt from the paper's text and captions, at α = 1 and T = 1.
  mean_survival: >-
    Eq. 25 oscillates in s′, so its level is its mean over s′. "Almost constant" is a change within
    the ledger's tolerance for values.
  feasible_k: Statements about selecting k features are tested where that is possible, at 3 of 7.
  example_instance: >-
    The instance is b = (0.3, 0.2, 0.1), J = (0.2, 0.1, 0.1) and k = 5. A slow run takes T = 200.
  corrected_model: >-
    The statement is tested on the corrected model, since the printed one selects nothing.
  near_certain: >-
    "Much longer" is five times as long, and staying in the ground state is a probability of 0.99.
  fixed_scale: H_p is scaled to one range for all k, since a larger scale alone widens any gap.
