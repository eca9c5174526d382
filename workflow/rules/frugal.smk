FRUGAL_TABLES = [
    f"frugal_{name}" for name in ("summary", "accuracy", "caps", "ablation", "planner", "plans")
]
FRUGAL_FIGURES = ["frugal_savings", "frugal_accuracy_curves", "frugal_reliability_curves"]


rule frugal_shots:
    input:
        code=code("frugal_shots.py"),
        gram=rules.exact_gram.output.gram,
        nominal=rules.train_nominal.output.fits,
        robust=rules.train_robust.output.fits,
    output:
        savings="work/frugal_savings/{dataset}/{block}.csv",
        curves="work/frugal_curves/{dataset}/{block}.csv",
    log:
        "logs/frugal_shots/{dataset}/{block}.log",
    benchmark:
        "benchmarks/frugal_shots/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("frugal", "delta", "predictions"),
        C=dataset_cost,
        overlap=classes_overlap,
    script:
        "../../scripts/frugal_shots.py"


rule frugal_plans:
    input:
        code=code("frugal_plans.py"),
        gram=rules.exact_gram.output.gram,
        estimates=rules.noisy_gram.output.estimates,
    output:
        table="work/frugal_plans/{dataset}/{block}.csv",
    log:
        "logs/frugal_plans/{dataset}/{block}.log",
    benchmark:
        "benchmarks/frugal_plans/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("classifiers", "delta"),
        **config["frugal"]["planner"],
        C=dataset_cost,
    script:
        "../../scripts/frugal_plans.py"


rule frugal_coverage:
    input:
        code=code("frugal_coverage.py"),
    output:
        **tables("frugal_coverage"),
    log:
        "logs/frugal_coverage.log",
    benchmark:
        "benchmarks/frugal_coverage.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **config["frugal"]["coverage"],
    script:
        "../../scripts/frugal_coverage.py"


rule frugal_tables:
    input:
        code=code("frugal_tables.py"),
        savings=per_block(rules.frugal_shots.output.savings, datasets_of("frugal")),
        curves=per_block(rules.frugal_shots.output.curves, datasets_of("frugal")),
        plans=per_block(rules.frugal_plans.output.table, datasets_of("frugal")),
    output:
        **tables(*FRUGAL_TABLES),
        **figure_data(*FRUGAL_FIGURES),
        frugal_seeds="outputs/seeds/frugal_savings.csv",
    log:
        "logs/frugal_tables.log",
    benchmark:
        "benchmarks/frugal_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("frugal", "headline"),
    script:
        "../../scripts/frugal_tables.py"


rule frugal_figures:
    input:
        code=code("frugal_figures.py"),
        data=figure_data(*FRUGAL_FIGURES).values(),
    output:
        figures=figure_files(*FRUGAL_FIGURES),
    log:
        "logs/frugal_figures.log",
    benchmark:
        "benchmarks/frugal_figures.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/frugal_figures.py"


rule frugal:
    input:
        rules.frugal_tables.output,
        rules.frugal_coverage.output,
        rules.frugal_figures.output,
