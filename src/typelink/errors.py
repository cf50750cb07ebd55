"""The failures that users see. Each message gives the place, the value and the remedy."""

import importlib
import os
from typing import Any


class TypelinkError(Exception):
    """The base of every error that typelink raises on purpose."""


class InputError(TypelinkError):
    """A file, record or setting cannot be used as it is.

    Attributes:
        place: The file or record at fault, such as "a.jsonl, line 3". It starts the message.
        cause: The rest of the message.
    """

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause if place is None else f"{place}: {cause}")
        self.cause, self.place = cause, place


class ServiceError(TypelinkError):
    """A server that the user named failed or gave an unusable reply."""


class SolverError(TypelinkError):
    """Inference did not reach an optimum."""


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    # ONNX Runtime, which several taggers import, would otherwise report to its makers.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise TypelinkError(
            f"{error.name} is not installed; in typelink's checkout, run: pip install '.[{extra}]'"
        ) from error
