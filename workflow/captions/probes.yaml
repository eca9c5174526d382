section: Reading every bit of a shot
probes_headline:
  title: ProbeClassifier beside its rivals, on real data
  caption: >-
    Left: mean shots for a certified label, with a dot for each dataset and embedding, at each
    classifier's default cap. Middle and right: test accuracy less that of the exact nominal SVM,
    whose C is cross-validated, as a mean over datasets, embeddings and seeds. The band is within
    1 point. At each budget, a rival gets the setting that does best on the other seeds' test rows.
probes_summary:
  title: Savings against the project's targets
  caption: >-
    A saving is the rival's shots over ProbeClassifier's. Certified shots are means over test points,
    uncertified ones included, and then geometric means over seeds and cases. "points" is the mean
    accuracy less the exact nominal SVM's, and "worst points" that of the worst dataset.
    About as accurate are the cases at most 1 point below FrugalSVC. To come
    within 1 point is to cross that line on the mean curves of the figure. Case by case, the line
    lies 1 point below the best that both sides attain, and a case is left out if naming the larger
    class reaches it.
probes_datasets:
  title: Certified labels on real data
  caption: >-
    Tables of the KEEL repository, most of them from UCI's, with the largest class against the rest.
    δ holds for each point, and both classifiers have their default cap, which for ProbeClassifier
    is "max shots". A constant model costs next to nothing, so shots are taken over the "seeds" at
    which neither model is constant. Accuracy covers every seed. "overconfidence" is the mean
    probability that predict_proba gives its label, less the accuracy.
probes_paper:
  title: Certified labels on the paper's datasets
  caption: >-
    "paper shots" is Theorem 2's least total over programs 8, 47 and 62 and over N, and both sides
    get the same δ. Shots are geometric means over the seeds at which such a total exists.
    "max shots" is the default cap, and the high cap is 10 times the paper's total. FrugalSVC has
    its default cap here.
probes_equal_accuracy:
  title: Shots for the same accuracy
  caption: >-
    Where the mean curves first come within so many points of the exact nominal SVM, interpolated on
    a log scale. The rival in training is the better of a measured matrix and Nyström's method. An
    empty cell is a curve that does not get there.
probes_curves:
  title: Accuracy at each budget
  caption: >-
    In one round, each fit of programs 8, 47 and 62 shares the budget equally among its support
    vectors, and ProbeClassifier is trained for that budget. After training, every method predicts
    exactly. A measured matrix takes a quarter, half or all of the rows and has its negative
    eigenvalues clipped, Nyström's method takes 16, 32 or 64 landmarks, and both try six values of C.
    "no pooling" leaves each row with its own shots alone.
probes_ablation:
  title: Where the saving comes from
  caption: >-
    Certified shots, as a multiple of the whole method's. Each row that opens with + adds to the one
    above it. The whole method has fewer landmarks and, on two qubits, aims a probe at both together.
probes_wide:
  title: Wide circuits with readout errors
  caption: >-
    A qubit for each column, all of a table's classes, and a 2% chance that a bit is misread. "chain"
    entangles neighbours, and is sampled from matrix product states. ProbeClassifier learns from
    counts alone, and predicts in at most 4 rounds. The nominal SVM is exact and free of errors.
probes_coverage:
  title: Wrong certificates and missed intervals
  caption: >-
    The point lies 0.000001 from the boundary, so a certificate is as likely to be wrong as it can
    be, and the cap is 2,000 shots. The rare outcome comes once in 200 shots and takes away what the
    others gain.
