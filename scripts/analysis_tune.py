from shofar.app.analysis.events import job
from shofar.app.analysis.store import load_gram, load_json, load_rows, load_settings, save_json
from shofar.app.analysis.tuning import tune

with job(snakemake.log[0]) as progress:
    files = snakemake.input
    rows, test_rows = load_rows(files.train), load_json(files.request)["test_rows"]
    tuning = tune(rows, test_rows, load_settings(files.request), load_gram(files.gram), progress)
    save_json(tuning, snakemake.output.tuning)
