"""Writes the run's Markdown pages, its HTML report and its provenance."""

import json
from pathlib import Path

import pandas as pd

from shofar.display.style import save_figure
from shofar.files import write_text
from shofar.papers.figures.rule_graph import draw_rule_graph
from shofar.papers.report.study import Study, provenance
from shofar.papers.workflow.job import log_to, read_yaml_files
from shofar.papers.workflow.record import LAUNCH_RECORD

log_to(snakemake.log[0])
config, output, folder = snakemake.params.config, snakemake.output, Path("outputs")
captions, published = map(read_yaml_files, (snakemake.input.captions, snakemake.input.published))
launch = json.loads(Path(LAUNCH_RECORD).read_bytes())
versions = json.loads(Path(snakemake.input.versions).read_bytes())

study = Study(folder, config, captions, published)
for name, page in study.markdown_pages().items():
    write_text(page, folder / name)
edges = pd.DataFrame(launch["edges"], columns=["source", "target"])
save_figure(draw_rule_graph, edges, output.rule_graph)
record = provenance(config, launch, versions, Path("benchmarks"))
write_text(study.html_page(record, Path(output.rule_graph)), output.html)
write_text(json.dumps(config, indent=1) + "\n", output.config)
