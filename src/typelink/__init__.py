"""Make a named-entity tagger and an entity linker agree, using the entities' classes."""

import importlib
from typing import TYPE_CHECKING

from typelink.errors import InputError, ServiceError, SolverError, TypelinkError

if TYPE_CHECKING:
    from typelink.api import Reviser, revise
    from typelink.evaluation import Corpus, compare, evaluate
    from typelink.fitting import fit
    from typelink.integrations.mention_frame import mention_frame
    from typelink.kb import build_kb, open_kb
    from typelink.model.file import Model
    from typelink.resolution.records import resolve
    from typelink.tools import Annotator

__version__ = "0.2.1"

__all__ = [
    "Annotator",
    "Corpus",
    "InputError",
    "Model",
    "Reviser",
    "ServiceError",
    "SolverError",
    "TypelinkError",
    "build_kb",
    "compare",
    "evaluate",
    "fit",
    "mention_frame",
    "open_kb",
    "resolve",
    "revise",
]

# Imported on first use, so that `typelink --help` need not load Numba.
_HOMES = {
    "Annotator": "tools",
    "Corpus": "evaluation",
    "Model": "model.file",
    "Reviser": "api",
    "build_kb": "kb",
    "compare": "evaluation",
    "evaluate": "evaluation",
    "fit": "fitting",
    "mention_frame": "integrations.mention_frame",
    "open_kb": "kb",
    "resolve": "resolution.records",
    "revise": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'typelink' has no attribute {name!r}")
        return getattr(importlib.import_module(f"typelink.{_HOMES[name]}"), name)
