# `shofar analyze` stages a user's rows in work/{study}, a folder named after their contents and
# the settings, and then asks for the report. Tuning is never given the test rows.


include: "rules/common.smk"


wildcard_constraints:
    study="[0-9a-f]+",
    device="[0-9a-f]+",


def measured_matrix(wildcards):
    return [str(path) for path in Path("work", wildcards.study).glob("gram.npy")]


rule tune:
    input:
        code=code("analysis_tune.py"),
        request="work/{study}/request.json",
        train="work/{study}/train.parquet",
        gram=measured_matrix,
    output:
        tuning="work/{study}/tuning.json",
    log:
        "logs/{study}/tune.log",
    conda:
        COMPUTE
    script:
        "../scripts/analysis_tune.py"


# Paid-for counts go to counts/{study}/{device}. As an output, a failure would delete them.
rule evaluate:
    input:
        code=code("analysis_evaluate.py"),
        request=rules.tune.input.request,
        train=rules.tune.input.train,
        gram=measured_matrix,
        test="work/{study}/test.parquet",
        tuning=rules.tune.output.tuning,
        device="work/{study}/{device}/device.json",
    output:
        model="work/{study}/{device}/model.json",
        results="work/{study}/{device}/results.json",
    log:
        "logs/{study}/{device}/evaluate.log",
    conda:
        COMPUTE
    script:
        "../scripts/analysis_evaluate.py"


rule write_report:
    input:
        code=code("analysis_report.py"),
        context="work/{study}/{device}/context.json",
        tuning=rules.tune.output.tuning,
        results=rules.evaluate.output.results,
        model=rules.evaluate.output.model,
    output:
        page="work/{study}/{device}/report.html",
        scores="work/{study}/{device}/scores.csv",
    log:
        "logs/{study}/{device}/report.log",
    conda:
        REPORT
    script:
        "../scripts/analysis_report.py"
