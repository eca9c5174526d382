from snakemake.exceptions import WorkflowError

from shofar.papers.workflow.config import config_problems

if problems := config_problems(config):
    raise WorkflowError("\n".join(["The config is not valid:", *problems]))

DATASETS = {name: spec for name, spec in config["datasets"].items() if spec}
FIGURE_DATASET = config["figure_dataset"]
SEEDS = range(config["seeds"])
# A job holds a fixed block of seeds, such as "0-19", so more seeds only add jobs.
BLOCKS = [
    f"{block[0]}-{block[-1]}"
    for first in SEEDS[:: config["seeds_per_job"]]
    for block in [SEEDS[first : first + config["seeds_per_job"]]]
]


wildcard_constraints:
    dataset=r"\w+",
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


def dataset_cost(wildcards):
    return DATASETS[wildcards.dataset].get("C", config["classifiers"]["C"])


def tables(*names):
    return {name: f"outputs/tables/{name}.csv" for name in names}


def figure_data(*names):
    return {name: f"outputs/figures/{name}.csv" for name in names}


def figure_files(*names):
    return expand("outputs/figures/{name}.{format}", name=names, format=["svg", "pdf"])


def user_table(wildcards):
    has_table = "path" in DATASETS[wildcards.dataset]
    return f"work/table/{wildcards.dataset}.npz" if has_table else []


def user_embedding(wildcards):
    """The file of an embedding given as "module:function", if it is the user's own."""
    dotted, colon, _ = DATASETS[wildcards.dataset]["embedding"].partition(":")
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
