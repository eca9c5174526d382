import warnings
from contextlib import nullcontext
from pathlib import Path

from shofar.app.analysis.devices import WatchedBackend
from shofar.app.analysis.evaluation import build_model, evaluate, notes_from
from shofar.app.analysis.events import job
from shofar.app.analysis.model import save_model
from shofar.app.analysis.problem import Problem
from shofar.app.analysis.store import load_gram, load_json, load_rows, load_settings, save_json

with job(snakemake.log[0]) as progress, warnings.catch_warnings(record=True) as caught:
    files = snakemake.input
    settings, tuning = load_settings(files.request), load_json(files.tuning)
    train, test, device = load_rows(files.train), load_rows(files.test), load_json(files.device)
    problem = Problem(train, test, settings, train.imbalanced, load_gram(files.gram))
    counts = Path("counts", *snakemake.wildcards)
    backend = device and WatchedBackend(device, settings.budget, counts, progress)
    # The counts are held until the results that they paid for are on disk.
    with backend.transaction() if backend else nullcontext():
        classifiers, results = evaluate(problem, tuning, backend, progress)
        save_model(build_model(problem, tuning, classifiers, device), snakemake.output.model)
        save_json(results | {"notes": notes_from(caught)}, snakemake.output.results)
