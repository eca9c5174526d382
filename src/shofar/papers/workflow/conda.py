"""Finds conda, or fetches it, so that a machine needs nothing but Python."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from platformdirs import user_cache_path

from shofar.papers.workflow.launch import locked

# Conda cannot install below a path with a space, which a checkout or a run's folder may have.
CACHE = user_cache_path("shofar")


def conda_arguments() -> list[str]:
    """Put conda on the PATH, and return the Snakemake arguments that use it."""
    if not shutil.which("conda"):
        os.environ["PATH"] = f"{_private_conda() / 'condabin'}{os.pathsep}{os.environ['PATH']}"
    # An environment must not see the packages in a user's own site folder.
    os.environ["PYTHONNOUSERSITE"] = "1"
    return ["--software-deployment-method", "conda", "--conda-prefix", str(CACHE / "environments")]


def _private_conda() -> Path:
    prefix = CACHE / "conda"
    complete = prefix / ".complete"
    if not complete.exists():
        print(f"Fetching conda from conda-forge into {prefix}", file=sys.stderr)
        with locked(CACHE):
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_install_conda(prefix))
            (prefix / ".condarc").write_text("channels: [conda-forge]\nchannel_priority: strict\n")
            complete.touch()
    return prefix


async def _install_conda(prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"], ["conda>=24.7.1"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=False)
