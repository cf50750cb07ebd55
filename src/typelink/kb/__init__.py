"""Knowledge bases: entities' classes, from a stored file or a SPARQL endpoint."""

import importlib
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typelink.io.files import StrPath
    from typelink.kb.base import KnowledgeBase
    from typelink.kb.build import build_kb
    from typelink.kb.sparql import SparqlKB
    from typelink.kb.store import StoredKB

__all__ = ["KnowledgeBase", "SparqlKB", "StoredKB", "build_kb", "open_kb"]

# Imported on first use, so that `identifiers` need not load NumPy.
_HOMES = {"KnowledgeBase": "base", "SparqlKB": "sparql", "StoredKB": "store", "build_kb": "build"}


def open_kb(source: "KnowledgeBase | StrPath") -> "KnowledgeBase":
    """Open a file made by `build_kb`, or the SPARQL endpoint at an `http(s)://` address.

    A knowledge base that is already open comes back as it is.
    """
    if not isinstance(source, str | os.PathLike):
        return source
    from typelink.io.web import is_url

    if is_url(source):
        from typelink.kb.sparql import SparqlKB

        return SparqlKB(str(source))
    from typelink.kb.download.catalogue import locate_kb
    from typelink.kb.store import StoredKB

    return StoredKB(locate_kb(source))


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
