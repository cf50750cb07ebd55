"""Knowledge bases: entities' classes, from a stored file or a SPARQL endpoint."""

import importlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from typelink.io.files import StrPath
    from typelink.kb.base import KnowledgeBase
    from typelink.kb.build import build_kb
    from typelink.kb.sparql import SparqlKB
    from typelink.kb.store import StoredKB

Sources: TypeAlias = "KnowledgeBase | StrPath | Sequence[KnowledgeBase | StrPath]"

__all__ = ["KnowledgeBase", "SparqlKB", "StoredKB", "build_kb", "open_kb"]

# Imported on first use, so that `identifiers` need not load NumPy.
_HOMES = {"KnowledgeBase": "base", "SparqlKB": "sparql", "StoredKB": "store", "build_kb": "build"}


def open_kb(source: Sources) -> "KnowledgeBase":
    """Open a file made by `build_kb`, or the SPARQL endpoint at an `http(s)://` address.

    A list of several is used as one, the first preferred. A knowledge base that is already open
    comes back as it is.
    """
    if isinstance(source, Sequence) and not isinstance(source, str):
        from typelink.errors import InputError
        from typelink.kb.combined import CombinedKB

        opened = [member for each in source for member in members(open_kb(each))]
        if not opened:
            raise InputError("the list of knowledge bases is empty; name one, or pass None")
        return opened[0] if len(opened) == 1 else CombinedKB(opened)
    if not isinstance(source, str | os.PathLike):
        return source
    from typelink.io.web import is_url

    if is_url(source):
        from typelink.kb.sparql import SparqlKB

        return SparqlKB(str(source))
    from typelink.kb.download.catalogue import locate_kb
    from typelink.kb.store import StoredKB

    return StoredKB(locate_kb(source))


def kb_files(source: "Sources | None") -> "list[StrPath]":
    """The files and addresses that `open_kb` would open."""
    from typelink.kb.download.catalogue import locate_kb

    if isinstance(source, str | os.PathLike):
        return [locate_kb(source)]
    return [f for each in source for f in kb_files(each)] if isinstance(source, Sequence) else []


def members(kb: "KnowledgeBase") -> "tuple[KnowledgeBase, ...]":
    """The knowledge bases that one is made of, the preferred first."""
    return getattr(kb, "members", (kb,))


def homes(kb: "KnowledgeBase", links: Sequence[str]) -> "list[KnowledgeBase]":
    """The member that each link's entity belongs to."""
    from typelink.kb.combined import CombinedKB

    return kb.homes(links) if isinstance(kb, CombinedKB) else [kb] * len(links)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
