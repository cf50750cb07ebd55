"""Tools by the names that the commands and the spaCy component take, such as `hf:MODEL`."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from typelink.errors import InputError
from typelink.io.plugins import load_plugin
from typelink.kb import members
from typelink.kb.base import KnowledgeBase
from typelink.kb.sparql import SparqlKB
from typelink.kb.store import StoredKB
from typelink.tools.base import Linker, Tagger
from typelink.tools.corenlp import CoreNLPTagger
from typelink.tools.flair import FlairTagger
from typelink.tools.gliner import LABELS, GlinerTagger
from typelink.tools.hf import HuggingFaceTagger
from typelink.tools.names import NameLinker
from typelink.tools.reconcile import ReconciliationLinker
from typelink.tools.spacy import SpacyTagger
from typelink.tools.spotlight import SpotlightLinker

if TYPE_CHECKING:
    from typelink.reviser import RecordReviser

TAGGERS = "hf:MODEL, spacy:PIPELINE, gliner:MODEL, flair:MODEL, corenlp:URL or python:MODULE:NAME"
LINKERS = "names, spotlight:URL, reconcile:URL, endpoint or python:MODULE:NAME"


def make_tools(
    reviser: "RecordReviser",
    tagger: str | None = None,
    linker: str = "names",
    device: str = "cpu",
    tagger_labels: Sequence[str] | None = None,
    exact_tagger: bool = False,
    **server: Any,
) -> tuple[Tagger | None, Linker | None]:
    """The tagger and the linker that two names stand for. `server` holds a `Server`'s settings."""
    if tagger_labels is not None and not (tagger or "").lower().startswith("gliner:"):
        raise InputError("only GLiNER takes --tagger-labels; pass --tagger gliner:MODEL too")
    linking = make_linker(linker, reviser, **server)  # first, as a tagger takes seconds to load
    if tagger is None:
        return None, linking
    return make_tagger(tagger, device, tagger_labels, exact_tagger, **server), linking


def make_tagger(
    name: str,
    device: str = "cpu",
    labels: Sequence[str] | None = None,
    exact: bool = False,
    **server: Any,
) -> Tagger:
    """The tagger that a name stands for."""
    kind, _, which = name.partition(":")
    match which and kind.lower():
        case "hf":
            return HuggingFaceTagger(which, device=device, exact=exact)
        case "spacy":
            return SpacyTagger(which)
        case "gliner":
            return GlinerTagger(which, LABELS if labels is None else labels, device=device)
        case "flair":
            return FlairTagger(which)
        case "corenlp":
            return CoreNLPTagger(which, **server)
        case "python":
            own: Tagger = load_plugin(which, "tag")
            return own
    raise InputError(f"{name!r} names no tagger; use {TAGGERS}")


def make_linker(name: str, reviser: "RecordReviser", **server: Any) -> Linker | None:
    """The linker that a name stands for. `names` is offline, so with an endpoint there is none."""
    kb, (kind, _, which) = reviser.kb, name.partition(":")
    match kind.lower(), bool(which):
        case "names", False:
            if kb is None:
                raise InputError(
                    "the names linker needs a knowledge base; run `typelink kb get dbpedia` once "
                    "and pass --kb dbpedia, or use another linker, such as spotlight:URL"
                )
            if not (stored := [each for each in members(kb) if not isinstance(each, SparqlKB)]):
                logging.getLogger(__name__).warning(
                    "No names will be linked, since an endpoint has no name table. Choose a "
                    "linker: `endpoint` sends it each name, to be tried as a title."
                )
                return None
            return NameLinker(stored, nearest=reviser.method == "contextual")  # it can reject
        case "endpoint", False:
            if kb is None or not any(isinstance(each, SparqlKB) for each in members(kb)):
                raise InputError("the endpoint linker needs a SPARQL endpoint; pass --kb URL")
            return NameLinker(kb)
        case "spotlight", True:
            return SpotlightLinker(which, **server)
        case "reconcile", True:
            return ReconciliationLinker(which, **server)
        case "python", True:
            own: Linker = load_plugin(which, "link")
            return own
    raise InputError(f"{name!r} names no linker; use {LINKERS}")


def survives_fork(tagger: Tagger | None, linker: Linker | None, kb: KnowledgeBase | None) -> bool:
    """Whether workers can be forked processes. torch's threads do not survive a fork, a server's
    bound on requests holds within one process, and nothing is known of a user's own tool."""
    light = tagger is None or (
        isinstance(tagger, SpacyTagger)
        and not any("transformer" in name for name in tagger.nlp.pipe_factories.values())
    )
    stored = kb is not None and all(isinstance(each, StoredKB) for each in members(kb))
    return light and isinstance(linker, NameLinker) and stored
