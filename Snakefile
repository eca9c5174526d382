import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own library, whatever is installed.
sys.path.insert(0, str(Path(workflow.basedir) / "src"))


configfile: Path(workflow.basedir) / "config" / "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/study.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/classifiers.smk"
include: "workflow/rules/frugal.smk"
include: "workflow/rules/probes.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/adiabatic.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.input,
        rules.report.output,
