PAPER_TABLES = [f"table_{number}" for number in range(1, 7)]
PAPER_PLOTS = [f"figure_{number}" for number in (1, 3, 4, 5, 7, 8)]
PAPER_CIRCUITS = ["figure_2", "figure_6"]
PAPER_VALUES = ROOT / "config/published/classifiers.yaml"
# What each step reads besides TRAINING_KEYS, which decides the readings that rerun it.
STEP_KEYS = {
    "bounds": ["trials", "margin"],
    "perfect": ["trials", "pruning"],
    "curves": ["trials", "pruning"],
    "device": ["device_noise", "pruning"],
    "training": ["trials", "training_noise"],
}
POOR_KERNEL = list({config["classifiers"]["poor_kernel"]} & DATASETS.keys() - {FIGURE_DATASET})
SIMULATED = sorted(
    {FIGURE_DATASET, *POOR_KERNEL, *config["classifiers"]["coverage"]["datasets"]} & DATASETS.keys()
)


rule shot_bounds:
    input:
        code=code("shot_bounds.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
    output:
        table="work/bounds/{dataset}/{block}.csv",
    log:
        "logs/shot_bounds/{dataset}/{block}.log",
    benchmark:
        "benchmarks/shot_bounds/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **choices("C", "delta", *STEP_KEYS["bounds"]),
    script:
        "../../scripts/shot_bounds.py"


rule margin_sweep:
    input:
        code=code("margin_sweep.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
    output:
        table="work/margins/{dataset}/{block}.csv",
    log:
        "logs/margin_sweep/{dataset}/{block}.log",
    benchmark:
        "benchmarks/margin_sweep/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **choices("delta", "trials"),
    script:
        "../../scripts/margin_sweep.py"


rule reliability:
    input:
        code=code("reliability.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
        robust=trained(rules.train_robust.output.fits),
    output:
        table="work/perfect/{dataset}/{block}.csv",
    log:
        "logs/reliability/{dataset}/{block}.log",
    benchmark:
        "benchmarks/reliability/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        **choices(*STEP_KEYS["perfect"]),
    script:
        "../../scripts/reliability.py"


rule reliability_curves:
    input:
        code=code("reliability_curves.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
        robust=trained(rules.train_robust.output.fits),
    output:
        table="work/curves/{dataset}/{block}.csv",
    log:
        "logs/reliability_curves/{dataset}/{block}.log",
    benchmark:
        "benchmarks/reliability_curves/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        **choices(*STEP_KEYS["curves"]),
        # Only Figure 5 needs the test set, which takes most of the time.
        point_sets=lambda wildcards: ["train"] + ["test"] * (wildcards.dataset == FIGURE_DATASET),
    script:
        "../../scripts/reliability_curves.py"


rule device_noise:
    input:
        code=code("device_noise.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
    output:
        table="work/device_noise/{dataset}/{block}.csv",
    log:
        "logs/device_noise/{dataset}/{block}.log",
    benchmark:
        "benchmarks/device_noise/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **choices("delta", "C", "max_log2_shots", "confidence_interval", *STEP_KEYS["device"]),
    script:
        "../../scripts/device_noise.py"


rule training_noise:
    input:
        code=code("training_noise.py"),
        gram=trained(rules.exact_gram.output.gram),
        nominal=trained(rules.train_nominal.output.fits),
    output:
        table="work/training_noise/{dataset}/{block}.csv",
    log:
        "logs/training_noise/{dataset}/{block}.log",
    benchmark:
        "benchmarks/training_noise/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **choices("C", "max_log2_shots", *STEP_KEYS["training"]),
    script:
        "../../scripts/training_noise.py"


rule theorem_coverage:
    input:
        code=code("theorem_coverage.py"),
        gram=trained(rules.exact_gram.output.gram),
        estimates=trained(rules.noisy_gram.output.estimates),
        nominal=trained(rules.train_nominal.output.fits),
        robust=trained(rules.train_robust.output.fits),
    output:
        table="work/coverage/{dataset}/{block}.csv",
        convexity="work/convexity/{dataset}/{block}.csv",
    log:
        "logs/theorem_coverage/{dataset}/{block}.log",
    benchmark:
        "benchmarks/theorem_coverage/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **choices("C", "delta"),
        sizes={key: config["classifiers"]["coverage"][key] for key in ("trials", "refits", "shots")},
    script:
        "../../scripts/theorem_coverage.py"


STEPS = {
    "bounds": (rules.shot_bounds, datasets_of("paper")),
    "perfect": (rules.reliability, datasets_of("paper")),
    "curves": (rules.reliability_curves, [FIGURE_DATASET]),
    "device": (rules.device_noise, [FIGURE_DATASET]),
    "training": (rules.training_noise, [FIGURE_DATASET]),
}


rule classifier_tables:
    input:
        **{
            name: with_readings(step.output.table, datasets, STEP_KEYS[name])
            for name, (step, datasets) in STEPS.items()
        },
        poor_kernel=per_block(rules.reliability_curves.output.table, POOR_KERNEL),
        margins=per_block(rules.margin_sweep.output.table, FIGURE_DATASET),
        code=code("classifier_tables.py"),
        published=PAPER_VALUES,
    output:
        **tables(*PAPER_TABLES),
        **figure_data(*PAPER_PLOTS),
        **{name: f"outputs/seeds/{name}.csv" for name in [*STEPS, "margins"]},
    log:
        "logs/classifier_tables.log",
    benchmark:
        "benchmarks/classifier_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        dataset=FIGURE_DATASET,
        beside=[name for name, reading in READINGS.items() if not reading.get("baseline")],
    script:
        "../../scripts/classifier_tables.py"


rule theorem_tables:
    input:
        code=code("theorem_tables.py"),
        coverage=per_block(rules.theorem_coverage.output.table, SIMULATED),
        convexity=per_block(rules.theorem_coverage.output.convexity, FIGURE_DATASET),
    output:
        **tables("theorem_coverage", "identities", "convexity"),
        by_seed="outputs/seeds/convexity.csv",
        coverage_by_seed="outputs/seeds/coverage.csv",
    log:
        "logs/theorem_tables.log",
    benchmark:
        "benchmarks/theorem_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        depolarizing=config["classifiers"]["device_noise"]["depolarizing"],
    script:
        "../../scripts/theorem_tables.py"


rule circuit_gates:
    input:
        code=code("circuit_gates.py"),
    output:
        **figure_data(*PAPER_CIRCUITS),
    log:
        "logs/circuit_gates.log",
    benchmark:
        "benchmarks/circuit_gates.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/circuit_gates.py"


rule classifier_figures:
    input:
        code=code("classifier_figures.py"),
        data=figure_data(*PAPER_PLOTS, *PAPER_CIRCUITS).values(),
    output:
        figures=figure_files(*PAPER_PLOTS, *PAPER_CIRCUITS),
    log:
        "logs/classifier_figures.log",
    benchmark:
        "benchmarks/classifier_figures.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/classifier_figures.py"


rule classifiers:
    input:
        rules.classifier_tables.output,
        rules.theorem_tables.output,
        rules.circuit_gates.output,
        rules.classifier_figures.output,
