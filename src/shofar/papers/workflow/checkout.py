"""The `./reproduce` command of a checkout."""

import shutil
import sys

from shofar.files import write_text
from shofar.papers.workflow.compare import HEADLINE
from shofar.papers.workflow.launch import RunError, locked
from shofar.papers.workflow.paths import README, RESULTS, ROOT
from shofar.papers.workflow.study import Run, plan_run, reproduce

USAGE = """\
./reproduce [SNAKEMAKE ARGUMENTS]   compute the study in build/, and verify it against results/
./reproduce --quick                 the same rules, small
./reproduce --configfile FILE       your own study, in a folder of its own
./reproduce --profile slurm         submit the jobs to SLURM
./reproduce verify                  compare the finished full run with results/
./reproduce publish                 copy the finished full run over results/"""

BUILD = ROOT / "build"


def main(arguments: list[str]) -> int:
    if arguments in (["--help"], ["-h"]):
        print(USAGE)
        return 0
    try:
        if arguments[:1] == ["verify"]:
            return _finished_full_run(arguments).verify()
        if arguments[:1] == ["publish"]:
            publish(_finished_full_run(arguments))
            return 0
        others = [argument for argument in arguments if argument != "--quick"]
        return reproduce(BUILD, quick="--quick" in arguments, conda=True, arguments=others)
    except RunError as error:
        print(f"reproduce: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def publish(run: Run) -> None:
    """Replace `results/` with the run's outputs, and the README's headline with the run's."""
    staged, retired = run.folder / "staged", run.folder / "retired"
    with locked(run.folder):
        for leftover in (staged, retired):
            shutil.rmtree(leftover, ignore_errors=True)
        shutil.copytree(run.outputs, staged, ignore=shutil.ignore_patterns(".*"))
        if RESULTS.exists():
            RESULTS.rename(retired)
        staged.rename(RESULTS)
    headline = (RESULTS / "headline.md").read_text(encoding="utf-8")
    write_text(HEADLINE.sub(lambda _: headline, README.read_text(encoding="utf-8")), README)
    print(f"Published {run.outputs} to {RESULTS}", file=sys.stderr)


def _finished_full_run(arguments: list[str]) -> Run:
    command, *others = arguments
    if others:
        raise RunError(f"{command} takes no arguments: it works on the full config alone")
    run, _ = plan_run(BUILD, [], quick=False, conda=True)
    if not run.is_complete():
        raise RunError(f"{command} needs a complete, up-to-date full run: run ./reproduce first")
    return run


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
