"""Starts Snakemake on whatever machine: one live run in a folder, with a conda that will do."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from shofar.papers.workflow import tethered
from shofar.papers.workflow.paths import LIBRARY, ORIGIN_VARIABLE, PROFILES, ROOT, SNAKEFILE

_OLDEST_CONDA = (24, 7, 1)
_IGNORED_VARIABLES = {
    # It is meant for the user's other workflows. A profile is named with --profile.
    "SNAKEMAKE_PROFILE",
    # Without cached bytecode, each job takes three times as long to start.
    "PYTHONDONTWRITEBYTECODE",
    # An exported shell function would hide the conda on the PATH.
    "BASH_FUNC_conda%%",
}


class RunError(RuntimeError):
    """A run cannot start or go on, for a reason that the message gives in full."""


@contextmanager
def locked(folder: Path, name: str = ".lock", patience: float = 0) -> Iterator[None]:
    """Hold one of the folder's locks. Unlike Snakemake's own, it does not outlive a killed run."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / name).acquire(timeout=patience)
    except Timeout:
        raise RunError(f"another run is still working in {folder}") from None
    with held:
        yield


def run_workflow(
    folder: Path,
    arguments: Sequence[str],
    *,
    snakefile: Path = SNAKEFILE,
    on_line: Callable[[str], None] | None = None,
) -> int:
    """Run, or resume, the workflow in `folder`, and return Snakemake's exit status.

    With `on_line`, Snakemake's output goes there, line by line, and not to the terminal.
    """
    folder = folder.resolve()
    environment = {k: v for k, v in os.environ.items() if k not in _IGNORED_VARIABLES}
    environment[ORIGIN_VARIABLE] = str(Path.cwd())
    if not _is_writable(user_cache_path("snakemake")):
        environment["XDG_CACHE_HOME"] = str(folder / ".cache")
    with locked(folder):
        # The jobs of a run that was just killed have to end first.
        with locked(folder, ".jobs.lock", patience=10 * tethered.GRACE_SECONDS):
            _correct_future_dates()
        watched, held = os.pipe()
        command = [
            *(sys.executable, "-P", tethered.__file__, str(watched), str(folder / ".jobs.lock")),
            *("--snakefile", str(snakefile), "--directory", str(folder)),
            *("--workflow-profile", str(PROFILES / "default"), "--nolock", "--rerun-incomplete"),
            *arguments,
        ]
        with (
            subprocess.Popen(
                command,
                env=environment,
                pass_fds=[watched],
                process_group=0,
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if on_line else None,
                stderr=subprocess.STDOUT if on_line else None,
            ) as process,
            os.fdopen(watched),
            os.fdopen(held, "w"),
        ):
            if on_line and process.stdout:
                for line in process.stdout:
                    on_line(line.rstrip("\n"))
            return process.wait()


def _correct_future_dates() -> None:
    """Snakemake refuses outputs older than their inputs, which a wrong clock can bring about."""
    for folder in (LIBRARY, *(ROOT / name for name in ("config", "scripts", "workflow"))):
        for path in folder.rglob("*"):
            with suppress(OSError):
                if path.stat().st_mtime > time.time() + 60:
                    os.utime(path)


def conda_arguments() -> list[str]:
    """Put a recent conda on the PATH, and return the Snakemake arguments that use it."""
    cache = conda_cache()
    if _conda_version() < _OLDEST_CONDA:
        os.environ["PATH"] = f"{_private_conda(cache) / 'condabin'}{os.pathsep}{os.environ['PATH']}"
    # An environment must not see the packages in a user's own site folder.
    os.environ["PYTHONNOUSERSITE"] = "1"
    return ["--software-deployment-method", "conda", "--conda-prefix", str(cache / "environments")]


def conda_cache() -> Path:
    """A writable folder of the user's own whose path has no space, below which conda fails."""
    for folder in (user_cache_path("shofar"), Path(tempfile.gettempdir(), f"shofar-{os.getuid()}")):
        plain = not re.search(r"[\s'\"$;&()]", str(folder))
        if plain and _is_writable(folder) and folder.lstat().st_uid == os.getuid():
            return folder
    raise RunError("conda needs a writable folder with no space in its path: name one in TMPDIR")


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.access(folder, os.W_OK)


def _conda_version() -> tuple[int, ...]:
    if not shutil.which("conda"):
        return ()
    printed = subprocess.run(["conda", "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", printed)))


def _private_conda(cache: Path) -> Path:
    prefix = cache / "conda"
    complete = prefix / ".complete"
    if not complete.exists():
        print(f"Fetching conda from conda-forge into {prefix}", file=sys.stderr)
        with locked(cache):
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install_conda(prefix))
            (prefix / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
            complete.touch()
    return prefix


async def _install_conda(prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    # Rattler's own cache is in the home folder, which may be read-only.
    downloads = prefix.with_name("downloads")
    records = await solve(
        ["conda-forge"],
        [f"conda>={'.'.join(map(str, _OLDEST_CONDA))}"],
        gateway=Gateway(cache_dir=downloads / "repodata"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads, show_progress=False)
