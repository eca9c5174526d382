rule read_table:
    input:
        code=code("read_table.py"),
        table=lambda wildcards: ORIGIN / DATASETS[wildcards.dataset]["path"],
    output:
        points="work/table/{dataset}.npz",
    log:
        "logs/read_table/{dataset}.log",
    benchmark:
        "benchmarks/read_table/{dataset}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=2000,
        runtime=5,
    params:
        label=lambda wildcards: DATASETS[wildcards.dataset]["label"],
    script:
        "../../scripts/read_table.py"


rule dataset:
    input:
        code=code("dataset.py"),
        table=user_table,
    output:
        split="work/split/{dataset}/{block}.npz",
    log:
        "logs/dataset/{dataset}/{block}.log",
    benchmark:
        "benchmarks/dataset/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        seeds=block_seeds,
        spec=lambda wildcards: chosen(wildcards.dataset, *SPLIT_KEYS),
    script:
        "../../scripts/dataset.py"


rule exact_gram:
    input:
        code=code("exact_gram.py"),
        split=rules.dataset.output.split,
        embedding=user_embedding,
    output:
        gram="work/gram/{dataset}/{block}.npz",
    log:
        "logs/exact_gram/{dataset}/{block}.log",
    benchmark:
        "benchmarks/exact_gram/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        embedding=choice("embedding"),
        import_from=lambda wildcards: [str(ORIGIN) for _ in user_embedding(wildcards)],
    script:
        "../../scripts/exact_gram.py"


rule noisy_gram:
    input:
        code=code("noisy_gram.py"),
        gram=rules.exact_gram.output.gram,
    output:
        estimates="work/estimate/{dataset}/{block}.npz",
    log:
        "logs/noisy_gram/{dataset}/{block}.log",
    benchmark:
        "benchmarks/noisy_gram/{dataset}/{block}.tsv"
    conda:
        COMPUTE
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        **choices("confidence_interval", "delta"),
    script:
        "../../scripts/noisy_gram.py"
