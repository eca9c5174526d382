PROBE_TABLES = [
    f"probes_{name}"
    for name in ("summary", "datasets", "paper", "equal_accuracy", "curves", "ablation", "wide")
]
PROBES_ON_PAPER = [name for name in config["probes"]["paper_datasets"] if name in DATASETS]


rule probe_real:
    input:
        code=code("probe_real.py"),
    output:
        runs="work/probe_real/{table}.csv",
    log:
        "logs/probe_real/{table}.log",
    benchmark:
        "benchmarks/probe_real/{table}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        **settings("probes", "seeds", "embeddings", "split", "delta"),
        **settings("probes", "prediction_shots", "training_shots"),
    script:
        "../../scripts/probe_real.py"


rule probe_paper:
    input:
        code=code("probe_paper.py"),
        split=rules.dataset.output.split,
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
        robust=rules.train_robust.output.fits,
    output:
        runs="work/probe_paper/{dataset}/{block}.csv",
    log:
        "logs/probe_paper/{dataset}/{block}.log",
    benchmark:
        "benchmarks/probe_paper/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        **settings("probes", "delta"),
        embedding=choice("embedding"),
        C=dataset_cost,
    script:
        "../../scripts/probe_paper.py"


rule probe_wide:
    input:
        code=code("probe_wide.py"),
    output:
        runs="work/probe_wide.csv",
    log:
        "logs/probe_wide.log",
    benchmark:
        "benchmarks/probe_wide.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        **settings("probes", "wide"),
    script:
        "../../scripts/probe_wide.py"


rule probe_coverage:
    input:
        code=code("probe_coverage.py"),
    output:
        **tables("probes_coverage"),
    log:
        "logs/probe_coverage.log",
    benchmark:
        "benchmarks/probe_coverage.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        **config["probes"]["coverage"],
    script:
        "../../scripts/probe_coverage.py"


rule probe_tables:
    input:
        code=code("probe_tables.py"),
        runs=[
            *expand(rules.probe_real.output.runs, table=config["probes"]["datasets"]),
            *per_block(rules.probe_paper.output.runs, PROBES_ON_PAPER),
            rules.probe_wide.output.runs,
        ],
    output:
        **tables(*PROBE_TABLES),
        **figure_data("probes_headline"),
        seeds="outputs/seeds/probes.csv",
    log:
        "logs/probe_tables.log",
    benchmark:
        "benchmarks/probe_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1500,
        runtime=10,
    params:
        train_rows=config["probes"]["split"]["train"],
    script:
        "../../scripts/probe_tables.py"


rule probe_figures:
    input:
        code=code("probe_figures.py"),
        data=figure_data("probes_headline").values(),
    output:
        figures=figure_files("probes_headline"),
    log:
        "logs/probe_figures.log",
    benchmark:
        "benchmarks/probe_figures.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1500,
        runtime=10,
    script:
        "../../scripts/probe_figures.py"


rule probes:
    input:
        rules.probe_tables.output,
        rules.probe_coverage.output,
        rules.probe_figures.output,
