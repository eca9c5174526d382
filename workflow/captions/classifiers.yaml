figure_1:
  title: Figure 1. Accuracy hides unreliability
  caption: >-
    The nominal SVM on its training set, with GATES. A point is reliable if every trial gives it the
    exact classifier's label. Figures 1 to 8 use the config's figure dataset. Their lines are
    medians over seeds, and in Figures 3 to 8 bands span the quartiles. Stars are the values that
    the paper states.
figure_2:
  title: Figure 2. The two overlap circuits
  caption: Drawn from the circuits that the library runs. A shot succeeds if it reads all zeros.
figure_3:
  title: Figure 3. Bounds on N against the margin
  caption: >-
    Theorem 2's N_sg and Algorithm 1's N_practical keep the training error at or below the γ-margin
    error. The best γ is the right edge of the green region.
table_1:
  title: Table 1. N for no training error
  caption: >-
    In Tables 1 to 6, each cell has our median, the range over seeds, and the paper's one draw. A
    column with a second name is another reading, which never takes the main one's place.
    The true margin error counts support vectors as on the margin. libsvm's default tolerance
    leaves some just inside it, which is what the published column shows.
table_2:
  title: Table 2. N for perfect reliability on the training set
  caption: Against the exact nominal classifier's labels. Program 8 is the nominal SVM.
figure_4:
  title: Figure 4. Program 47 on the training set
  caption: >-
    Reliability is against each classifier's own exact labels. At small N the robust optimum is a
    constant classifier, which is perfectly reliable and useless.
figure_5:
  title: Figure 5. Programs 47 and 57 on the test set
  caption: All classifiers see the same draws. Stars are the N of Table 3.
table_3:
  title: Table 3. N, support vectors and total shots on the test set
  caption: >-
    GATES. Support vectors are counted at the cell's N, or at the largest N if it was not reached.
    Total shots are N times the support vectors, seed by seed.
table_4:
  title: Table 4. The datasets
  caption: Sizes are copied from the paper. Accuracy is the exact nominal SVM's.
figure_6:
  title: Figure 6. The angle embedding
  caption: Drawn from the library's embedding.
table_5:
  title: Table 5. N for perfect reliability on the test set
  caption: The GATES rows are the same experiment as in Table 3, though the paper's values differ.
table_6:
  title: Table 6. Accuracy after training on a depolarized estimate
  caption: >-
    Training accuracy under the exact kernel. The main reading follows Eq. 115, which removes far
    more signal than Eq. 116.
figure_7:
  title: Figure 7. Depolarizing noise
  caption: >-
    Both programs train on a depolarized estimate, with and without mitigation. Program 57 is
    unmodified, as in the paper. Stars are the N at which the paper says that it reproduces the
    exact SVM.
figure_8:
  title: Figure 8. Noise in training
  caption: The nominal SVM, trained on a spectrum-shifted estimate of T shots an entry.
theorem_coverage:
  title: The theorems in simulation
  caption: Failures of each promise over all seeds, by dataset and circuit, and the share it allows.
identities:
  title: Closed-form statements
  caption: Each is evaluated at the worst case found.
convexity:
  title: The price of convexity
  caption: >-
    The δ′₂ implied by the least diagonal shift that makes each estimated program convex, at the
    largest N.
sensitivity:
  title: Claims that fail under each reading
  caption: >-
    Every reading is judged by the same rules. It settles a claim that fails under the main one and
    passes under it, and breaks one that does the reverse.
sensitivity_claims:
  title: The claims that each reading settles or breaks
  caption: Our value under the main reading, and under the other.
