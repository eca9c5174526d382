"""Run the stages, and publish each one's measurements as soon as it ends."""

import argparse
from importlib import import_module

from benchmarks import page

parser = argparse.ArgumentParser(
    prog="benchmarks/run",
    description="Time shofar beside its peers, and rewrite the tables in docs/benchmarks.md.",
)
parser.add_argument("stages", nargs="*", help=f"any of {', '.join(page.STAGES)} (default: all)")
stages = parser.parse_args().stages or page.STAGES
if unknown := [stage for stage in stages if stage not in page.STAGES]:
    parser.error(f"no stage is called {unknown[0]!r}; choose from {', '.join(page.STAGES)}")

for stage in stages:
    rows = []
    for row in import_module(f"benchmarks.{stage}").measure():
        print(f"{stage}: {' | '.join(page.cells(row).values())}", flush=True)
        rows.append(row)
    page.publish(stage, rows)
