from copy import deepcopy

from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from shofar.papers.workflow.config import config_problems

if problems := config_problems(config):
    raise WorkflowError("\n".join(["The config is not valid:", *problems]))

DATASETS = {name: spec for name, spec in config["datasets"].items() if spec}
READINGS = {name: reading for name, reading in config["readings"].items() if reading}
SPLIT_KEYS = ["generator", "name", "train", "test", "standardise", "components", "scale", "repeat"]
TRAINING_KEYS = [*SPLIT_KEYS, "embedding", "C", "delta", "confidence_interval", "max_log2_shots"]
FIGURE_DATASET = config["figure_dataset"]
SEEDS = range(config["seeds"])
# A job holds a fixed block of seeds, such as "0-19", so more seeds only add jobs.
BLOCKS = [
    f"{block[0]}-{block[-1]}"
    for first in SEEDS[:: config["seeds_per_job"]]
    for block in [SEEDS[first : first + config["seeds_per_job"]]]
]


wildcard_constraints:
    # A dataset's name, followed by a reading's if that changes the job: "moons.rx_first".
    dataset=r"\w+(\.\w+)?",
    block=r"\d+-\d+",


def block_seeds(wildcards):
    first, last = map(int, wildcards.block.split("-"))
    return list(range(first, last + 1))


def datasets_of(study):
    return [name for name, spec in DATASETS.items() if study in spec.get("studies", [study])]


def per_block(pattern, datasets):
    return expand(pattern, dataset=datasets, block=BLOCKS)


def settings(section, *keys):
    return {key: config[section][key] for key in keys}


def config_under(reading):
    changed, changes = deepcopy(config), READINGS[reading]
    present = {name: spec for name, spec in changes.get("datasets", {}).items() if name in DATASETS}
    update_config(changed, {"datasets": present, "classifiers": changes.get("classifiers", {})})
    if problems := config_problems(changed):
        raise WorkflowError("\n".join([f"The reading {reading!r} is not valid:", *problems]))
    return changed


CONFIGS = {"": config} | {reading: config_under(reading) for reading in READINGS}


def chosen(variant, *keys):
    """These settings of a `dataset` wildcard. A dataset's own entry overrides `classifiers`."""
    dataset, _, reading = variant.partition(".")
    entries = CONFIGS[reading]["classifiers"] | CONFIGS[reading]["datasets"][dataset]
    return {key: entries[key] for key in keys if key in entries}


def choice(key):
    return lambda wildcards: chosen(wildcards.dataset, key).get(key)


def choices(*keys):
    return {key: choice(key) for key in keys}


dataset_cost = choice("C")


def differs(variant, *keys):
    """Whether a reading changes the dataset, its training, or one of `keys`."""
    keys = [*TRAINING_KEYS, *keys]
    return chosen(variant, *keys) != chosen(variant.partition(".")[0], *keys)


def trained(pattern):
    """A file of the data or its training. A reading that changes neither shares the main one."""

    def file(wildcards):
        variant = wildcards.dataset
        dataset = variant if differs(variant) else variant.partition(".")[0]
        return pattern.format(dataset=dataset, block=wildcards.block)

    return file


def with_readings(pattern, datasets, keys):
    """A step's files for `datasets`, and for each reading that changes what the step reads."""
    variants = [f"{dataset}.{reading}" for reading in READINGS for dataset in datasets]
    return per_block(pattern, [*datasets, *(name for name in variants if differs(name, *keys))])


def tables(*names):
    return {name: f"outputs/tables/{name}.csv" for name in names}


def figure_data(*names):
    return {name: f"outputs/figures/{name}.csv" for name in names}


def figure_files(*names):
    return expand("outputs/figures/{name}.{format}", name=names, format=["svg", "pdf"])


def user_table(wildcards):
    dataset = wildcards.dataset.partition(".")[0]
    return f"work/table/{dataset}.npz" if "path" in DATASETS[dataset] else []


def user_embedding(wildcards):
    """The file of an embedding given as "module:function", if it is the user's own."""
    dotted, colon, _ = choice("embedding")(wildcards).partition(":")
    path = ORIGIN.joinpath(*dotted.split(".")).with_suffix(".py")
    return [str(path)] if colon and path.is_file() else []


def classes_overlap(wildcards):
    """The synthetic datasets are separable by construction, and measured data is not."""
    spec = DATASETS[wildcards.dataset]
    return "path" in spec or spec["generator"] == "real"


def selection_settings(part):
    return {key: value for key, value in config["selection"][part].items() if key != "datasets"}


def selection_blocks(pattern, part):
    return per_block(pattern, config["selection"][part]["datasets"])
