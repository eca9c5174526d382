frugal_savings:
  title: Shots saved against the paper's best
  caption: >-
    The baseline's total shots over FrugalSVC's mean total shots for a test point, with GATES
    circuits and the default guarantee. Dots are medians over seeds, lines span the quartiles, and
    diamonds are geometric means. The baseline is Theorem 2's least total over programs 8, 47 and
    62 and over N. Both sides get the same δ, and max_shots is 10 times the baseline.
frugal_summary:
  title: Total shots for a prediction
  caption: >-
    For the default guarantee, "any", and for "margin". Shots are medians over seeds, and a saving
    is the median of each seed's ratio. Every shot is counted, those of uncertified points too.
    "cap" is max_shots over the baseline. "any certified" is the mean share of test points
    certified. "inside margin" is the mean share to which "margin", like Theorem 2, promises
    nothing. The rows "paper's datasets" and "real data" hold geometric means of the rows above
    them, and plain means of the shares.
frugal_accuracy:
  title: Accuracy of the measured labels
  caption: >-
    Mean test accuracy of the exact nominal SVM, and each guarantee's difference from it in
    points. "largest margin over gamma" compares margin_ with the baseline's definition of γ, in the
    worst seed.
frugal_caps:
  title: The cap on shots
  caption: >-
    The default guarantee with max_shots at 1, 10 and 100 times the baseline. Points next to the
    boundary run up to the cap, so a higher one certifies more and saves less.
frugal_ablation:
  title: Where the saving comes from
  caption: >-
    The saving as each step is added to those before it: allocation of shots by |β| in the
    paper's own models, training for total shots, sequential stopping at the worst-case variance, and bets
    on the measured variance. "any" has no form with a fixed number of shots, so it starts at
    stopping.
frugal_accuracy_curves:
  title: Accuracy against total shots
  caption: >-
    Mean accuracy against median shots, over seeds. The nominal SVM and programs 47 and 62 are swept
    over N. FrugalSVC, under its default guarantee, is swept over max_shots and drawn at its mean
    shots, so its curve ends where it stops by itself.
frugal_reliability_curves:
  title: Reliability against total shots
  caption: >-
    The same sweeps: the share of measured labels that differ from the exact nominal SVM's, drawn
    no lower than 0.0001. A curve levels off where its exact classifier differs from the nominal one.
frugal_coverage:
  title: Wrong certificates in the hardest cases
  caption: >-
    Each row repeats the prediction of one point, with three support vectors, and counts the labels
    that are certified and wrong. A point next to the boundary has |g| at a ten-thousandth of the
    margin, and "margin" promises it nothing.
frugal_planner:
  title: The planner on held-out points
  caption: >-
    The share of the checked seeds in which the N planned from the training rows reaches the
    reliability target on the test rows.
    A seed without a plan counts as a miss. Program 8 is the nominal SVM.
frugal_plans:
  title: The planner's answers
  caption: >-
    The median γ and total shots planned for the highest target, and the measured test accuracy at
    that N over the exact nominal SVM's.
