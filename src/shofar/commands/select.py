"""`shofar select`: print the chosen columns."""

from argparse import Namespace

from shofar.analysis.rows import features_and_labels, is_continuous
from shofar.commands.console import warnings_as_notes
from shofar.commands.inputs import forced_features, labelled_table
from shofar.selection.selector import IsingSelector


def run(options: Namespace) -> None:
    with warnings_as_notes():
        features, labels = features_and_labels(*labelled_table(options))
        if is_continuous(labels):
            labels = labels.str.replace(",", ".").astype(float)
        selector = IsingSelector(
            options.k, random_state=options.seed, include=list(forced_features(options, features))
        )
        print(*selector.fit(features, labels).get_feature_names_out(), sep="\n")
