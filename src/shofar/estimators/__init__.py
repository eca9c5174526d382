"""scikit-learn classifiers: thin shells over the kernels and the training programs."""
