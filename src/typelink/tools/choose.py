"""Tools by the names that the command and the spaCy component take, such as `hf:MODEL`."""

import pkgutil
from typing import Any

from typelink.errors import InputError
from typelink.kb.base import KnowledgeBase
from typelink.tools.base import Linker, Tagger
from typelink.tools.corenlp import CoreNLPTagger
from typelink.tools.flair import FlairTagger
from typelink.tools.hf import HuggingFaceTagger
from typelink.tools.names import NameLinker
from typelink.tools.spacy import SpacyTagger
from typelink.tools.spotlight import SpotlightLinker

TAGGERS = "hf:MODEL, spacy:PIPELINE, flair:MODEL, corenlp:URL or python:MODULE:NAME"
LINKERS = "names, spotlight:URL or python:MODULE:NAME"


def make_tagger(name: str, device: str = "cpu", **server: Any) -> Tagger:
    """The tagger that a name stands for. `server` holds a `Server`'s settings."""
    kind, _, which = name.partition(":")
    match which and kind.lower():
        case "hf":
            return HuggingFaceTagger(which, device=device)
        case "spacy":
            return SpacyTagger(which)
        case "flair":
            return FlairTagger(which)
        case "corenlp":
            return CoreNLPTagger(which, **server)
        case "python":
            own: Tagger = _import(which, "tag")
            return own
    raise InputError(f"{name!r} names no tagger; use {TAGGERS}")


def make_linker(name: str, kb: KnowledgeBase | None, **server: Any) -> Linker:
    """The linker that a name stands for. `server` holds a `Server`'s settings."""
    kind, _, which = name.partition(":")
    match kind.lower(), bool(which):
        case "names", False:
            if kb is None:
                raise InputError(
                    "the names linker needs a knowledge base; make one with `typelink kb build "
                    "--names`, or use another linker, such as spotlight:URL"
                )
            return NameLinker(kb)
        case "spotlight", True:
            return SpotlightLinker(which, **server)
        case "python", True:
            own: Linker = _import(which, "link")
            return own
    raise InputError(f"{name!r} names no linker; use {LINKERS}")


def _import(name: str, method: str) -> Any:
    """A user's own tool: an object, or a class or function that makes one."""
    try:
        tool = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"cannot import {name} ({error}); write MODULE:NAME, with the module on PYTHONPATH"
        ) from error
    if isinstance(tool, type) or (callable(tool) and not hasattr(tool, method)):
        tool = tool()
    if not callable(getattr(tool, method, None)):
        raise InputError(f"{name} has no `{method}` method; see docs/annotate.md")
    return tool
