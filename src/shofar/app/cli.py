"""The `shofar` command: its arguments and its errors. Each subcommand is imported when it runs."""

import argparse
import atexit
import gc
import io
import math
import os
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NoReturn

from shofar.app.settings import CLASSIFIERS, DEVICE_BUDGET, Settings

_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see `{self.prog} --help`\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command is None:
        parser.print_help()
        return 2
    if rest and options.command != "reproduce":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    # Collecting the imported libraries' objects at exit would take most of a second.
    atexit.register(gc.freeze)
    try:
        return _run(options, rest)
    except KeyboardInterrupt:
        print("shofar: interrupted; repeat the command to resume", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, which would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("SHOFAR_TRACEBACK"):
            raise
        print(f"shofar: error: {_explain(error)}", file=sys.stderr)
        return 1


def _explain(error: Exception) -> str:
    """An error in a line."""
    if isinstance(error, OSError) and error.filename:
        cause = f"{error.filename}: {error.strerror}"
    elif isinstance(error, ValueError) or type(error).__module__.startswith("shofar."):
        cause = str(error)
    else:
        cause = f"{type(error).__name__}: {error}"
    # A backend adds a note to any error after which it holds counts.
    if any("paid-for" in note for note in getattr(error, "__notes__", ())):
        cause += ". Paid-for counts are kept: repeat the command to resume"
    return " ".join(cause.split())


def _run(options: argparse.Namespace, rest: list[str]) -> int:
    if options.command == "reproduce":
        from shofar.papers.workflow.study import reproduce

        return reproduce(options.folder, quick=options.quick, conda=options.conda, arguments=rest)
    for name in ("model", "data", "gram", "folder"):
        if path := getattr(options, name, None):
            path.stat()
    # The user's own embedding or device may be in a module of the current folder.
    if any(":" in (getattr(options, name, None) or "") for name in ("embedding", "device")):
        sys.path.append(str(Path.cwd()))
    from shofar.app.commands import run

    run(options)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="shofar",
        description="Quantum kernel classifiers and feature selection on a shot budget.",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, add_arguments, purpose in [
        ("analyze", _analyze, "choose features, a classifier and its shots for your table"),
        ("predict", _predict, "apply a saved model; writes label, shots and certified as CSV"),
        ("select", _select, "print the most informative columns, one a line"),
        ("counts", _counts, "write the counts that a device returned as CSV"),
        ("reproduce", _reproduce, "compute both papers' tables and figures"),
    ]:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        add_arguments(
            commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)
        )
    return parser


def _analyze(parser: argparse.ArgumentParser) -> None:
    _labelled_table(parser)
    _columns(parser, "--group", "keep rows with the same value here on one side of every split")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="folder for results")
    _cores(parser)
    add = parser.add_argument_group("classifiers").add_argument

    def setting(flag: str, kind: Callable[[str], object], metavar: str, purpose: str) -> None:
        default = getattr(Settings, flag[2:].replace("-", "_"))
        purpose += f" (default {default})"
        add(flag, type=kind, default=default, metavar=metavar, help=purpose)

    add("--classifier", choices=CLASSIFIERS, help="train and recommend this one alone")
    add(
        "--embedding",
        metavar="NAME",
        help="angle, iqp, chain, such names joined by +, or module:function (default compare)",
    )
    setting("--qubits", _whole(1), "K", "most features to keep, one a qubit")
    setting("--delta", _chance, "P", "chance allowed for shot noise to change a certified label")
    setting("--max-rows", _whole(1), "N", "most rows to train on")
    _shots(parser)
    add = parser.add_argument_group("kernel matrices (nominal, robust and frugal)").add_argument
    add("--circuit", choices=["gates", "swap"], help="the overlap circuit (default gates)")
    add(
        "--train-shots",
        type=_whole(1),
        metavar="T",
        help="shots for each training entry (default exact, or what the budget allows)",
    )
    add(
        "--gram",
        type=Path,
        metavar="FILE",
        help="a measured kernel matrix of DATA's rows; needs --train-shots and --circuit",
    )


def _predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="the model.json of an analysis")
    _table(parser)
    _columns(parser, "--keep", "copy this column, such as an id, to the output")
    add("--scores", action="store_true", help="also write scores and each class's probability")
    add("--classifier", choices=CLASSIFIERS, help="use this one, and not the recommended one")
    add("--embedding", metavar="MODULE:FUNCTION", help="allow the model's own embedding to run")
    _cores(parser)
    _shots(parser)


def _select(parser: argparse.ArgumentParser) -> None:
    _labelled_table(parser)
    add = parser.add_argument
    add(
        "-k",
        type=lambda text: text if text == "auto" else _whole(1)(text),
        help="how many columns to choose, or auto for those that inform (default up to 10)",
    )
    add("--scores", action="store_true", help="write every column's scores and stability as CSV")
    add("--plot", type=Path, metavar="FILE", help="draw the scores in a .png, .svg or .pdf file")


def _counts(parser: argparse.ArgumentParser) -> None:
    purpose = "a folder of counts, or one that holds some, such as an analysis's --out"
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=purpose)


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Any other argument goes to Snakemake, such as --cores 4 or --dry-run."
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="folder to work in")
    add("--quick", action="store_true", help="run the same rules with few seeds")
    add("--conda", action="store_true", help="run each rule in its pinned conda environment")


def _table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a table: text, Excel or Parquet")
    parser.add_argument("--seed", type=_whole(0), default=0, help="for random draws (default 0)")
    add = parser.add_argument_group("if the file is ambiguous").add_argument
    add("--decimal", choices=["point", "comma"], help="its decimal mark")
    add("--encoding", metavar="NAME", help="such as cp1251, if not Unicode or Western European")
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--separator", metavar="TEXT", help="one character, tab or space")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether its first row holds names; if not, they are column1, column2, ...",
    )


def _labelled_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column to predict")
    purpose = "the label is a quantity, even if it has few values"
    parser.add_argument("--continuous", action="store_true", help=purpose)
    _table(parser)
    _columns(parser, "--include", "always choose this column")
    _columns(parser, "--ignore", "leave this column out")
    _columns(parser, "--text", "read this column as categories, even if it holds numbers")


def _columns(parser: argparse.ArgumentParser, flag: str, purpose: str) -> None:
    parser.add_argument(
        flag, action="append", default=[], metavar="COLUMN", help=f"{purpose} (repeatable)"
    )


def _cores(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", type=_whole(1), metavar="N", help="most to use (default all)")


def _shots(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("shots").add_argument
    add(
        "--device",
        metavar="NAME",
        help="a PennyLane device, or a module:function that returns one, a Qiskit sampler or a "
        "Qiskit back end (default simulate)",
    )
    add(
        "--budget",
        type=_whole(1),
        metavar="SHOTS",
        help=f"most shots in all, such as 5e6 (default {DEVICE_BUDGET:,} on a device)",
    )
    add("--max-shots", type=_whole(1), metavar="N", help="most shots for one prediction")
    add("--rounds", type=_whole(1), metavar="N", help="most times that rows go back for more shots")
    add("--dry-run", action="store_true", help="print the plan, and spend nothing on the device")
    add = parser.add_argument_group("the device's limits and prices").add_argument
    for flag, purpose in [
        ("--min-circuit-shots", "least shots in a circuit"),
        ("--max-circuit-shots", "most shots in a circuit"),
        ("--max-job-circuits", "most circuits in a job"),
        ("--max-job-shots", "most shots in a job"),
    ]:
        add(flag, type=_whole(1), metavar="N", help=purpose)
    for unit in ("shot", "circuit", "job"):
        add(f"--{unit}-price", type=_price, metavar="X", help=f"what a {unit} costs, in any unit")


def _whole(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            number = Decimal(text)
            if least <= number <= 10**15 and number == int(number):
                return int(number)
        except ArithmeticError:
            pass
        raise argparse.ArgumentTypeError(f"needs a whole number from {least}, not {text!r}")

    return parse


def _real(accepts: Callable[[float], bool], wanted: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if accepts(float(text)):
                return float(text)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"needs a number {wanted}, not {text!r}")

    return parse


_chance = _real(lambda number: 0 < number < 1, "between 0 and 1")
_price = _real(lambda number: 0 <= number < math.inf, "from 0")
