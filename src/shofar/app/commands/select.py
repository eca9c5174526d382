"""`shofar select`: print the chosen columns."""

from argparse import Namespace

from shofar.app.analysis.rows import features_and_labels, is_continuous
from shofar.app.commands.console import warnings_as_notes
from shofar.app.commands.inputs import forced_features, labelled_table
from shofar.selection.selector import IsingSelector


def run(options: Namespace) -> None:
    with warnings_as_notes():
        table, label = labelled_table(options)
        features, labels = features_and_labels(table, label)
        if is_continuous(labels):
            labels = labels.str.replace(",", ".").astype(float)
        selector = IsingSelector(
            options.k, random_state=options.seed, include=list(forced_features(options, features))
        )
        chosen = set(selector.fit(features, labels).get_feature_names_out())
        print(*(name for name in table.columns if name in chosen), sep="\n")
