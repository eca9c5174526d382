rule train_nominal:
    input:
        code=code("train_nominal.py"),
        gram=rules.exact_gram.output.gram,
    output:
        fits="work/nominal/{dataset}/{block}.npz",
    log:
        "logs/train_nominal/{dataset}/{block}.log",
    benchmark:
        "benchmarks/train_nominal/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        C=dataset_cost,
    script:
        "../../scripts/train_nominal.py"


rule train_robust:
    input:
        code=code("train_robust.py"),
        gram=rules.exact_gram.output.gram,
        estimates=rules.noisy_gram.output.estimates,
    output:
        fits="work/robust/{dataset}/{block}.npz",
    log:
        "logs/train_robust/{dataset}/{block}.log",
    benchmark:
        "benchmarks/train_robust/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=20,
    params:
        **choices("delta", "max_log2_shots"),
        C=dataset_cost,
    script:
        "../../scripts/train_robust.py"
