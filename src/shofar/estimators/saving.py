"""A fitted estimator as plain data that JSON can hold. Restoring it runs no code from the file."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shofar.checks import is_qiskit
from shofar.estimators.base import MeasuringEstimator
from shofar.estimators.frugal import FrugalSVC
from shofar.estimators.nominal import NominalSVC
from shofar.estimators.probe import ProbeClassifier, ProbeRegressor
from shofar.estimators.robust import RobustSVC
from shofar.kernels.cost import Cost
from shofar.kernels.embeddings import Embedding, is_import, resolve
from shofar.kernels.fidelity import FidelityKernel
from shofar.kernels.gatelist import GateList
from shofar.kernels.noise import NoiseModel
from shofar.kernels.probes import BasisProbe, LocalProbe, OverlapProbe

FORMAT = 1
_ESTIMATORS = {
    kind.__name__: kind
    for kind in (NominalSVC, RobustSVC, FrugalSVC, ProbeClassifier, ProbeRegressor)
}
_TYPES: dict[str, type] = {
    kind.__name__: kind
    for kind in (Cost, NoiseModel, FidelityKernel, GateList, OverlapProbe, LocalProbe, BasisProbe)
}


def export(model: MeasuringEstimator) -> dict[str, Any]:
    """The settings and fitted attributes. The device and the training matrix are left out.

    >>> model = ProbeClassifier().fit([[0.0], [0.3], [2.0], [2.2]], [0, 0, 1, 1])
    >>> export(model)["classifier"]
    'ProbeClassifier'
    """
    check_is_fitted(model)
    fitted = {name: value for name, value in vars(model).items() if _is_fitted_attribute(name)}
    return {
        "format": FORMAT,
        "classifier": type(model).__name__,
        "parameters": {name: _encode(value) for name, value in model.get_params(False).items()},
        "fitted": {name: _encode(value) for name, value in fitted.items()},
    }


def restore(
    data: dict[str, Any], device: Any = None, allow_import: bool = False, calibrated: bool = True
) -> Any:
    """The estimator that `export` described, measuring on `device` or else on the simulator.

    An embedding given as "package.module:function" is code, so it needs `allow_import`.
    Without `calibrated`, a saved calibration is dropped, as is right for another device.

    >>> model = ProbeClassifier().fit([[0.0], [0.3], [2.0], [2.2]], [0, 0, 1, 1])
    >>> restore(export(model)).predict([[0.1], [2.1]]).tolist()
    [0, 1]
    """
    try:
        if data["format"] != FORMAT or data["classifier"] not in _ESTIMATORS:
            raise ValueError(
                f"cannot restore {data['classifier']!r} of format {data['format']!r}; this version "
                f"reads {', '.join(_ESTIMATORS)} of format {FORMAT}"
            )
        parameters = {name: _decode(value) for name, value in data["parameters"].items()}
        model = _ESTIMATORS[data["classifier"]](**parameters)
        for name in filter(_is_fitted_attribute, data["fitted"]):
            setattr(model, name, _decode(data["fitted"][name]))
        kernels = [k for k in (model.kernel, model.kernel_) if isinstance(k, FidelityKernel)]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"the saved classifier is damaged: {error!r}") from error
    for kernel in kernels:
        if is_import(kernel.embedding) and not allow_import:
            raise ValueError(
                f"the saved classifier would import and run {kernel.embedding!r} as its embedding; "
                "pass allow_import=True if you trust it"
            )
        kernel.device = device
        if not calibrated:
            kernel.calibration = kernel.readout = None
            if hasattr(model, "noise_"):
                model.noise_ = kernel.noise(model.n_features_in_)
    if device is not None and not kernels:
        raise ValueError("a classifier trained on a precomputed matrix has no circuit to run")
    model._rng = np.random.default_rng(model.random_state)
    return model


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _encode(value: Any) -> Any:
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case OverlapProbe() | LocalProbe() | BasisProbe():
            return {"type": type(value).__name__, "fields": _encode(value._asdict())}
        case list() | tuple():
            return [_encode(item) for item in value]
        case dict():
            return {"type": "dict", "items": _encode(list(value.items()))}
        case np.ndarray():
            flat = value.ravel()
            items = _encode((flat.view(float) if flat.dtype == complex else flat).tolist())
            return {
                "type": "array",
                "dtype": value.dtype.str,
                "shape": [*value.shape],
                "items": items,
            }
        case Cost() | NoiseModel() | GateList():
            return {"type": type(value).__name__, "fields": _encode(asdict(value))}
        case FidelityKernel():
            fields = value.get_params(False) | {"embedding": _name(value.embedding), "device": None}
            return {"type": "FidelityKernel", "fields": _encode(fields)}
        case np.random.Generator() | np.random.RandomState():
            return None
    raise TypeError(f"cannot save a {type(value).__name__} as plain data")


def _decode(value: Any) -> Any:
    match value:
        case list():
            return [_decode(item) for item in value]
        case {"type": "dict", "items": items}:
            return dict(_decode(items))
        case {"type": "array", "dtype": dtype, "shape": shape, "items": items}:
            if np.dtype(dtype) == complex:
                return np.array(items, dtype=float).view(complex).reshape(shape)
            return np.array(items, dtype=dtype).reshape(shape)
        case {"type": name, "fields": fields}:
            return _TYPES[name](**_decode(fields))
    return value


def _name(embedding: Embedding) -> Embedding:
    if is_qiskit(embedding):
        return resolve(embedding)
    if isinstance(embedding, str | GateList):
        return embedding
    module, name = embedding.__module__, getattr(embedding, "__qualname__", "<anonymous>")
    if module == "__main__" or "<" in name or resolve(f"{module}:{name}") is not embedding:
        raise ValueError(
            f"cannot save the embedding {name}: define it at the top of an importable module"
        )
    return f"{module}:{name}"
