import yaml

ADIABATIC_FIGURES = [*(f"adiabatic_figure_{number}" for number in range(1, 6)), "adiabatic_scaling"]
ADIABATIC_PARTS = ["printed", "corrected", "complexity", "measured"]
# The table's k, s and α are inputs of the study, and its first gap gives the fitted constant.
ADIABATIC_TABLE = yaml.safe_load((ROOT / "config/published/adiabatic.yaml").read_bytes())["table"]


rule adiabatic_paper:
    input:
        code=code("adiabatic_paper.py"),
    output:
        **{part: f"work/adiabatic/{part}/{{block}}.csv" for part in ADIABATIC_PARTS},
    log:
        "logs/adiabatic_paper/{block}.log",
    benchmark:
        "benchmarks/adiabatic_paper/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        **settings("adiabatic", "rows"),
        seeds=block_seeds,
        published=ADIABATIC_TABLE,
    script:
        "../../scripts/adiabatic_paper.py"


rule adiabatic_scaling:
    input:
        code=code("adiabatic_scaling.py"),
    output:
        table="work/adiabatic/scaling/{dataset}/{block}.csv",
    log:
        "logs/adiabatic_scaling/{dataset}/{block}.log",
    benchmark:
        "benchmarks/adiabatic_scaling/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        seeds=block_seeds,
        settings=settings("adiabatic", "rows", "qubits", "sweep_qubits", "penalty_factors"),
    script:
        "../../scripts/adiabatic_scaling.py"


rule adiabatic_tables:
    input:
        **{
            part: expand(rules.adiabatic_paper.output[part], block=BLOCKS)
            for part in ADIABATIC_PARTS
        },
        code=code("adiabatic_tables.py"),
        scaling=per_block(
            rules.adiabatic_scaling.output.table, ["normal", *config["adiabatic"]["real_data"]]
        ),
    output:
        **tables(
            "adiabatic_table",
            "adiabatic_table_corrected",
            "adiabatic_reference",
            "adiabatic_run_times",
        ),
        **figure_data(*ADIABATIC_FIGURES),
        printed="outputs/seeds/adiabatic_table.csv",
        corrected="outputs/seeds/adiabatic_corrected.csv",
        measured="outputs/seeds/adiabatic_measurements.csv",
        scaling="outputs/seeds/adiabatic_scaling.csv",
        fixed="outputs/seeds/adiabatic_identities.csv",
        timings="outputs/timings/adiabatic_classical_cost.csv",
    log:
        "logs/adiabatic_tables.log",
    benchmark:
        "benchmarks/adiabatic_tables.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        published=ADIABATIC_TABLE,
    script:
        "../../scripts/adiabatic_tables.py"


rule adiabatic_figures:
    input:
        code=code("adiabatic_figures.py"),
        data=figure_data(*ADIABATIC_FIGURES).values(),
    output:
        figures=figure_files(*ADIABATIC_FIGURES),
    log:
        "logs/adiabatic_figures.log",
    benchmark:
        "benchmarks/adiabatic_figures.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../../scripts/adiabatic_figures.py"


rule adiabatic:
    input:
        rules.adiabatic_tables.output,
        rules.adiabatic_figures.output,
