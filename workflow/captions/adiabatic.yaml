adiabatic_table:
  title: The adiabatic paper's table, as printed
  caption: >-
    Three qubits. The paper's negative g_min is the second-highest level minus the highest, and not
    the gap E₁ − E₀. Its constant comes from unpublished data, so one value of b = J is fitted to
    the first row; a fitted match is not a reproduction. Normal random data that obeys Eq. 16 gives
    the slope but not the constant (median and range over seeds).
adiabatic_table_corrected:
  title: The same table, corrected
  caption: >-
    Medians over seeds, on the same data, with energies scaled to run from 0 to n. It differs
    because the penalty now counts features, so k must be below n, and because the gap is taken
    above the ground state, so it is positive and lies before s = 1.
adiabatic_figure_1:
  title: Adiabatic Figure 1. The two lowest energies against the penalty
  caption: >-
    One instance of three features. As printed, the penalty is a uniform field, so it raises every
    level and never changes the ground state. Corrected, it raises only sets of the wrong size, and
    past the proved bound the ground state has k features.
adiabatic_figure_2:
  title: Adiabatic Figure 2. Probability of success
  caption: >-
    The same instance. Eq. 25 is the overlap with the start state, which oscillates faster as k
    raises the field. Success is the probability of the ground state, which rises with the run time
    under both the linear and the local (Roland and Cerf) schedule.
adiabatic_figure_3:
  title: Adiabatic Figure 3. The final distribution
  caption: >-
    One instance of three features, after time-ordered runs of three lengths. As printed, a run starts
    in the driver's highest state, so a slow one ends in the highest state, 000. Corrected, with
    k = 1, it ends on the most relevant feature, 100.
adiabatic_figure_4:
  title: Adiabatic Figure 4. The time bound for 3, 5 and 7 qubits
  caption: >-
    Normal random data; medians and quartiles over seeds. As printed, the three curves nearly
    coincide and fall, because k only multiplies the energy scale. At a fixed scale, the corrected
    run time grows with the number of qubits.
adiabatic_figure_5:
  title: Adiabatic Figure 5. The time bound beside classical cost
  caption: >-
    Normal random data with n samples and m features; medians and quartiles. The printed speed-up
    is the energy scale growing with k. Corrected, half of m features are chosen on m qubits, and
    branch and bound's cost is the matrix entries that it reads. Run times and operations have
    different units: (a) mixes them as the paper does, and (b) shows each one's growth. Either solver first needs the nm² operations that give the
    mutual information.
adiabatic_scaling:
  title: How the corrected method scales
  caption: >-
    Gap, run times and classical cost against n (with k = n/2), against k, and against multiples of
    the sufficient penalty; medians and quartiles over seeds. Each seed draws normal data, or random
    columns of real data. Energies are scaled to run from 0 to n, so a needlessly strong penalty
    squeezes the gap. Branch and bound's cost is the matrix entries that it reads.
adiabatic_run_times:
  title: Gap and run times against n
  caption: >-
    Medians over seeds, with the range of the gap. "subsets" is the number of sets of k, and
    "operations" the matrix entries that branch and bound reads to find and prove the optimum.
adiabatic_reference:
  title: A reference instance of the corrected method
  caption: >-
    For checking another implementation. n = 4, k = 2, A = 1, r = (0.6, 0.55, 0.4, 0.1) and
    W₀₁, W₀₂, W₀₃, W₁₂, W₁₃, W₂₃ = (0.5, 0.1, 0.05, 0.15, 0.05, 0.02), with energies unscaled.
