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

# Every setting that a verdict rests on, and where it comes from. Braces are filled from the config.
settings:
  - source: stated
    setting: >-
      The printed model is Eqs. 14 to 25, on standard normal data whose matrix is scaled to Eq. 16.
  - source: inferred
    setting: >-
      The paper gives neither its sample size nor its estimator of MI. We draw {adiabatic[rows]}
      independent rows, and put each column in five quantile bins.
  - source: inferred
    setting: >-
      We have the figures' captions alone, and rebuild them from the text at α = 1. A figure of one
      instance takes b = (0.3, 0.2, 0.1), J = (0.2, 0.1, 0.1) and k = 5. A slow run takes T = 200.
  - source: inferred
    setting: >-
      Selection is tested where it is possible, at 3 features of 7. Eq. 25 oscillates in s′, so we
      take its mean. It levels off if it moves from k = 25 to 30 by no more than a share's tolerance.
  - source: inferred
    setting: >-
      The printed model selects nothing, so growth with the number of features is tested on the
      corrected one. Its energies are scaled to run from 0 to n, since a larger scale widens any gap.
  - source: fitted
    setting: >-
      The table's negative g_min is read as the second-highest level of H(s) minus the highest, least
      over s and α, because that gives the table's slope.
  - source: fitted
    setting: >-
      One column of our table sets all b and J to the value that gives the paper's first row. That
      breaks Eq. 16.
