SELECTION_FIGURES = ["selection_shots_by_classifier", "selection_shots_by_selector"]
SOLVER_PROBLEMS = {name: k for name, k in config["selection"]["problems"].items() if k}


rule selection_best_energies:
    input:
        code=code("selection_best_energies.py"),
    output:
        table="work/selection/best_energies.csv",
    log:
        "logs/selection_best_energies.log",
    benchmark:
        "benchmarks/selection_best_energies.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("selection", "anneal_steps"),
        problems=SOLVER_PROBLEMS,
    script:
        "../../scripts/selection_best_energies.py"


rule selection_solver_runs:
    input:
        code=code("selection_solver_runs.py"),
    output:
        runs="work/selection/solver_runs/{block}.csv",
        enumerated="work/selection/enumerated/{block}.csv",
    log:
        "logs/selection_solver_runs/{block}.log",
    benchmark:
        "benchmarks/selection_solver_runs/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("selection", "enumerated_k"),
        seeds=block_seeds,
        problems=SOLVER_PROBLEMS,
        effort=settings("selection", "repeats", "neal_reads"),
    script:
        "../../scripts/selection_solver_runs.py"


rule selection_accuracy:
    input:
        code=code("selection_accuracy.py"),
    output:
        **tables("selection_accuracy", "selection_leads"),
        seeds="outputs/seeds/selection_accuracy.csv",
    log:
        "logs/selection_accuracy.log",
    benchmark:
        "benchmarks/selection_accuracy.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        datasets=config["selection"]["accuracy"]["datasets"],
        settings=selection_settings("accuracy"),
    script:
        "../../scripts/selection_accuracy.py"


rule selection_tables:
    input:
        code=code("selection_tables.py"),
        best=rules.selection_best_energies.output.table,
        runs=expand(rules.selection_solver_runs.output.runs, block=BLOCKS),
        enumerated=expand(rules.selection_solver_runs.output.enumerated, block=BLOCKS),
    output:
        **tables("selection_breast_cancer", "selection_solvers"),
    log:
        "logs/selection_tables.log",
    benchmark:
        "benchmarks/selection_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/selection_tables.py"


rule selection_shots:
    input:
        code=code("selection_shots.py"),
    output:
        table="work/selection/shots/{dataset}/{block}.csv",
    log:
        "logs/selection_shots/{dataset}/{block}.log",
    benchmark:
        "benchmarks/selection_shots/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        seeds=block_seeds,
        settings=selection_settings("shots"),
    script:
        "../../scripts/selection_shots.py"


rule selection_shot_tables:
    input:
        code=code("selection_shot_tables.py"),
        seeds=selection_blocks(rules.selection_shots.output.table, "shots"),
    output:
        **tables("selection_shots"),
        **figure_data(*SELECTION_FIGURES),
        seeds="outputs/seeds/selection_shots.csv",
    log:
        "logs/selection_shot_tables.log",
    benchmark:
        "benchmarks/selection_shot_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/selection_shot_tables.py"


rule selection_figures:
    input:
        code=code("selection_figures.py"),
        data=figure_data(*SELECTION_FIGURES).values(),
    output:
        figures=figure_files(*SELECTION_FIGURES),
    log:
        "logs/selection_figures.log",
    benchmark:
        "benchmarks/selection_figures.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/selection_figures.py"


rule selection:
    input:
        rules.selection_tables.output,
        rules.selection_accuracy.output,
        rules.selection_shot_tables.output,
        rules.selection_figures.output,
