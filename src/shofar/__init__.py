"""Quantum kernel classifiers and feature selection on a shot budget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shofar.estimators.embedding_training import train_for_shots
    from shofar.estimators.frugal import FrugalSVC
    from shofar.estimators.nominal import NominalSVC
    from shofar.estimators.probe import ProbeClassifier, ProbeRegressor
    from shofar.estimators.robust import RobustSVC
    from shofar.kernels.alignment import align
    from shofar.kernels.assessment import assess_kernel
    from shofar.kernels.backend import Backend
    from shofar.kernels.cost import Prices
    from shofar.kernels.fidelity import FidelityKernel
    from shofar.kernels.projected import ProjectedKernel
    from shofar.planner import plan_shots
    from shofar.selection.selector import IsingSelector

__all__ = [
    "Backend",
    "FidelityKernel",
    "FrugalSVC",
    "IsingSelector",
    "NominalSVC",
    "Prices",
    "ProbeClassifier",
    "ProbeRegressor",
    "ProjectedKernel",
    "RobustSVC",
    "align",
    "assess_kernel",
    "plan_shots",
    "train_for_shots",
]

# Loaded on first use, so that a workflow job depends only on the modules that it names.
PUBLIC_MODULES = {
    "Backend": "kernels.backend",
    "FidelityKernel": "kernels.fidelity",
    "FrugalSVC": "estimators.frugal",
    "IsingSelector": "selection.selector",
    "NominalSVC": "estimators.nominal",
    "Prices": "kernels.cost",
    "ProbeClassifier": "estimators.probe",
    "ProbeRegressor": "estimators.probe",
    "ProjectedKernel": "kernels.projected",
    "align": "kernels.alignment",
    "assess_kernel": "kernels.assessment",
    "RobustSVC": "estimators.robust",
    "plan_shots": "planner",
    "train_for_shots": "estimators.embedding_training",
}


def __getattr__(name: str) -> Any:
    if name not in PUBLIC_MODULES:
        raise AttributeError(f"module 'shofar' has no attribute {name!r}")
    return getattr(import_module(f"shofar.{PUBLIC_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
