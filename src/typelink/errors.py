"""The failures that users see. Each message gives the place, the value and the remedy."""

import importlib
from typing import Any


class TypelinkError(Exception):
    """The base of every error that typelink raises on purpose."""


class InputError(TypelinkError):
    """A file, record or setting cannot be used as it is."""


class ServiceError(TypelinkError):
    """A server that the user named failed or gave an unusable reply."""


class SolverError(TypelinkError):
    """Inference did not reach an optimum."""


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise TypelinkError(
            f"{error.name} is not installed; in typelink's checkout, run: pip install '.[{extra}]'"
        ) from error
