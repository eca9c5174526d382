"""The names and settings that the study's runs, tables and figure agree on."""

PROBES, FRUGAL, FEW_ROUNDS = "ProbeClassifier", "FrugalSVC", "ProbeClassifier, 4 rounds"
# The frugal study's cap, as a multiple of the paper's best total.
HIGH_CAP, HIGH_CAP_FACTOR = "ProbeClassifier, high cap", 10
# Costs are also compared with each model's cap lowered until it certifies this share.
MATCHED_SHARE = 0.97
# Each of the first four adds to those before it.
ABLATION = (
    "16 overlap probes, all zeros only",
    "+ every bit",
    "+ X, Y and Z",
    "+ the aimed probe",
    "the last, trained without regard to shots",
)
CERTIFIED, ONE_ROUND, TRAINING, WIDE = "certified", "one round", "training", "wide"
PROGRAMS, MATRIX, NYSTROM = "programs 8, 47 and 62", "measured matrix", "Nyström"
UNPOOLED = "ProbeClassifier, no pooling"
MEAN = "mean"
REAL, PAPER = "real data", "paper's datasets"
