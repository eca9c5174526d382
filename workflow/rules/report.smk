from shofar.papers.workflow.record import record_launch

PUBLISHED = sorted((ROOT / "config" / "published").glob("*.yaml"))
PAGES = ["README", "classifiers", "adiabatic", "methods", "ledger", "exhibits", "headline"]
STUDIES = [rules.classifiers, rules.frugal, rules.probes, rules.adiabatic, rules.selection]


onstart:
    record_launch(workflow.dag)


rule versions:
    input:
        code=code("versions.py"),
    output:
        versions="work/versions.json",
    log:
        "logs/versions.log",
    conda:
        COMPUTE
    resources:
        mem_mb=500,
        runtime=5,
    script:
        "../../scripts/versions.py"


rule ledger:
    input:
        code=code("ledger.py"),
        published=PUBLISHED,
        evidence=[
            *rules.classifier_tables.output,
            *rules.theorem_tables.output,
            *rules.adiabatic_tables.output,
        ],
    output:
        **tables("ledger", "sensitivity", "sensitivity_claims"),
    log:
        "logs/ledger.log",
    benchmark:
        "benchmarks/ledger.tsv"
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        readings=READINGS,
    script:
        "../../scripts/ledger.py"


rule report:
    input:
        code=code("report.py"),
        published=PUBLISHED,
        captions=sorted((ROOT / "workflow" / "captions").glob("*.yaml")),
        ledger=rules.ledger.output,
        versions=rules.versions.output.versions,
        exhibits=[file for study in STUDIES for file in study.input],
    output:
        html="outputs/report.html",
        pages=expand("outputs/{page}.md", page=PAGES),
        tables=expand("outputs/tables/{table}.md", table=PAPER_TABLES),
        rule_graph="outputs/figures/rule_graph.svg",
        config="outputs/config.json",
    log:
        "logs/report.log",
    conda:
        REPORT
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        config=config,
    script:
        "../../scripts/report.py"
