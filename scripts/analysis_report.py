from pathlib import Path

from shofar.app.analysis.events import job
from shofar.app.analysis.store import load_json
from shofar.app.analysis.summary import held_out_scores
from shofar.app.report import analysis_page
from shofar.files import write_csv, write_text

with job(snakemake.log[0]) as progress:
    progress("Writing the report", 0, 1)
    files, page = snakemake.input, Path(snakemake.output.page)
    context, tuning, results = map(load_json, (files.context, files.tuning, files.results))
    write_csv(held_out_scores(tuning, results).reset_index(), snakemake.output.scores)
    write_text(analysis_page(context, tuning, results, page.parent), page)
