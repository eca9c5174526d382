"""The `shofar` command: its arguments and its errors. Each subcommand is imported when it runs."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from shofar.app.analysis.settings import CLASSIFIERS, DEVICE_BUDGET, TRAIN_SHOTS, Settings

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
        from shofar.app.analysis.events import explain

        print(f"shofar: error: {explain(error)}", file=sys.stderr)
        return 1


def _run(options: argparse.Namespace, rest: list[str]) -> int:
    if options.command == "reproduce":
        from shofar.papers.workflow.study import reproduce

        return reproduce(options.folder, quick=options.quick, conda=options.conda, arguments=rest)
    for name in ("model", "data", "gram"):
        if path := getattr(options, name, None):
            path.stat()
    # The user's own embedding or device may be in a module of the current folder.
    if any(":" in (getattr(options, name, None) or "") for name in ("embedding", "device")):
        sys.path.append(str(Path.cwd()))
    import_module(f"shofar.app.commands.{options.command}").run(options)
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
        ("reproduce", _reproduce, "compute both papers' tables and figures"),
    ]:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        add_arguments(
            commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)
        )
    return parser


def _analyze(parser: argparse.ArgumentParser) -> None:
    _labelled_table(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="folder for results")
    group = parser.add_argument_group("classifiers")

    def setting(flag: str, kind: Callable[[str], object], metavar: str, purpose: str) -> None:
        default = getattr(Settings, flag[2:].replace("-", "_"))
        purpose += f" (default {default})"
        group.add_argument(flag, type=kind, default=default, metavar=metavar, help=purpose)

    setting("--qubits", _whole(1), "K", "most features to keep, one a qubit")
    setting("--embedding", str, "NAME", "angle, iqp, iqp+angle, angle+iqp or module:function")
    setting("--delta", _chance, "P", "chance allowed for shot noise to change a certified label")
    setting("--max-rows", _whole(1), "N", "most rows to train on")
    add = _shots(parser)
    add("--circuit", choices=["gates", "swap"], help="the overlap circuit (default gates)")
    add(
        "--train-shots",
        type=_whole(1),
        metavar="T",
        help=f"shots for each training entry (default exact, or {TRAIN_SHOTS} on a budget)",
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
    add("--classifier", choices=CLASSIFIERS, help="use this one, and not the recommended one")
    add("--embedding", metavar="MODULE:FUNCTION", help="allow the model's own embedding to run")
    _shots(parser)


def _select(parser: argparse.ArgumentParser) -> None:
    _labelled_table(parser)
    parser.add_argument("-k", type=_whole(1), help="how many columns to choose (default up to 10)")


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Any other argument goes to Snakemake, such as --cores 4 or --dry-run."
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="folder to work in")
    add("--quick", action="store_true", help="run the same rules with few seeds")
    add("--conda", action="store_true", help="run each rule in its pinned conda environment")


def _table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="CSV, TSV, Excel or Parquet file")
    parser.add_argument("--seed", type=_whole(0), default=0, help="for random draws (default 0)")
    add = parser.add_argument_group("if the file is ambiguous").add_argument
    add("--decimal", choices=["point", "comma"], help="its decimal mark")
    add("--encoding", metavar="NAME", help="such as cp1251, if not Unicode or Western European")
    add("--sheet", metavar="NAME", help="the workbook's sheet")


def _labelled_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", required=True, metavar="COLUMN", help="the column to predict")
    _table(parser)
    _columns(parser, "--include", "always choose this column")
    _columns(parser, "--ignore", "leave this column out")
    _columns(parser, "--text", "read this column as categories, even if it holds numbers")


def _columns(parser: argparse.ArgumentParser, flag: str, purpose: str) -> None:
    parser.add_argument(
        flag, action="append", default=[], metavar="COLUMN", help=f"{purpose} (repeatable)"
    )


def _shots(parser: argparse.ArgumentParser) -> Callable[..., object]:
    add = parser.add_argument_group("shots").add_argument
    add(
        "--device",
        metavar="NAME",
        help="a PennyLane device, or a module:function that returns one (default simulate)",
    )
    add(
        "--budget",
        type=_whole(1),
        metavar="SHOTS",
        help=f"most shots in all, such as 5e6 (default {DEVICE_BUDGET:,} on a device)",
    )
    add("--dry-run", action="store_true", help="print the plan, and spend nothing on the device")
    return add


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


def _chance(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"needs a number between 0 and 1, not {text!r}")
