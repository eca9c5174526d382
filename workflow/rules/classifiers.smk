PAPER_TABLES = [f"table_{number}" for number in range(1, 7)]
PAPER_PLOTS = [f"figure_{number}" for number in (1, 3, 4, 5, 7, 8)]
PAPER_CIRCUITS = ["figure_2", "figure_6"]


rule shot_bounds:
    input:
        code=code("shot_bounds.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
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
        **settings("classifiers", "delta", "trials"),
        C=dataset_cost,
    script:
        "../../scripts/shot_bounds.py"


rule margin_sweep:
    input:
        code=code("margin_sweep.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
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
        **settings("classifiers", "delta", "trials"),
    script:
        "../../scripts/margin_sweep.py"


rule reliability:
    input:
        code=code("reliability.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
        robust=rules.train_robust.output.fits,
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
        **settings("classifiers", "trials"),
    script:
        "../../scripts/reliability.py"


rule reliability_curves:
    input:
        code=code("reliability_curves.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
        robust=rules.train_robust.output.fits,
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
        **settings("classifiers", "trials"),
    script:
        "../../scripts/reliability_curves.py"


rule device_noise:
    input:
        code=code("device_noise.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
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
        **settings("classifiers", "delta", "max_log2_shots", "device_noise"),
        C=dataset_cost,
    script:
        "../../scripts/device_noise.py"


rule training_noise:
    input:
        code=code("training_noise.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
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
        **settings("classifiers", "trials", "max_log2_shots", "training_noise"),
        C=dataset_cost,
    script:
        "../../scripts/training_noise.py"


rule theorem_coverage:
    input:
        code=code("theorem_coverage.py"),
        gram=rules.exact_gram.output.gram,
        estimates=rules.noisy_gram.output.estimates,
        nominal=rules.train_nominal.output.fits,
        robust=rules.train_robust.output.fits,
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
        **settings("classifiers", "delta", "coverage"),
        C=dataset_cost,
    script:
        "../../scripts/theorem_coverage.py"


rule classifier_tables:
    input:
        code=code("classifier_tables.py"),
        published=ROOT / "config/published/classifiers.yaml",
        bounds=per_block(rules.shot_bounds.output.table, datasets_of("paper")),
        perfect=per_block(rules.reliability.output.table, datasets_of("paper")),
        device=per_block(rules.device_noise.output.table, FIGURE_DATASET),
    output:
        **tables(*PAPER_TABLES),
        cells="outputs/seeds/cells.csv",
    log:
        "logs/classifier_tables.log",
    benchmark:
        "benchmarks/classifier_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/classifier_tables.py"


rule classifier_curves:
    input:
        code=code("classifier_curves.py"),
        curves=per_block(rules.reliability_curves.output.table, FIGURE_DATASET),
        margins=per_block(rules.margin_sweep.output.table, FIGURE_DATASET),
        device=per_block(rules.device_noise.output.table, FIGURE_DATASET),
        training=per_block(rules.training_noise.output.table, FIGURE_DATASET),
    output:
        **figure_data(*PAPER_PLOTS),
        curves="outputs/seeds/curves.csv",
        device="outputs/seeds/device.csv",
        training="outputs/seeds/training.csv",
    log:
        "logs/classifier_curves.log",
    benchmark:
        "benchmarks/classifier_curves.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/classifier_curves.py"


rule theorem_tables:
    input:
        code=code("theorem_tables.py"),
        coverage=per_block(rules.theorem_coverage.output.table, FIGURE_DATASET),
        convexity=per_block(rules.theorem_coverage.output.convexity, FIGURE_DATASET),
    output:
        **tables("theorem_coverage", "identities", "convexity"),
        by_seed="outputs/seeds/convexity.csv",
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
        rules.classifier_curves.output,
        rules.theorem_tables.output,
        rules.circuit_gates.output,
        rules.classifier_figures.output,
