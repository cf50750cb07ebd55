"""The tools and revisers that a worker loads once, and uses for every request."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from typelink.batch.score_order import ScoreOrder
from typelink.io.offsets import CODE_POINTS, UTF_16, checker, to_code_points, to_utf16
from typelink.io.web import display_url, is_url
from typelink.kb import kb_files, members
from typelink.kb.store import StoredKB
from typelink.records import Record, best, check
from typelink.reviser import RecordReviser
from typelink.tools.annotator import Annotator, Placed
from typelink.tools.choose import make_tools, survives_fork

_SECTION = 5000  # mentions whose explanations are held at once


class Pipeline:
    """Threads can share it, and a new process builds its own from the same arguments.

    Args:
        revision: Arguments for `Reviser`, with files by name.
        tools: Arguments for `make_tools`.
    """

    def __init__(self, revision: dict[str, Any], tools: dict[str, Any]) -> None:
        self._arguments = revision, tools
        first = RecordReviser(**revision)
        self.kb = first.kb
        self.explains = bool(revision.get("explain"))
        """Whether a request that does not say gets explanations."""
        stored = [isinstance(each, StoredKB) for each in (members(self.kb) if self.kb else ())]
        self.is_quick = first.method != "psl4ea" and all(stored) and not first.asker
        """Whether revising a small document is sure to be brief: no solver, and no server."""

        # A reviser works on one batch at a time, so large requests have revisers of their own.
        shared: dict[str, Any] = revision | {
            n: getattr(first, n) for n in ("kb", "model", "corrections")
        }
        shared = {n: v for n, v in shared.items() if n != "explain" and not n.startswith("ask")}
        self._revisers = {
            (explain, large): RecordReviser(**shared, explain=explain)
            for explain in (False, True)
            for large in (False, True)
        }
        named = tools["tagger"] or tools["linker"] != "names" or any(stored)
        tagger, linker = make_tools(first, **tools) if named else (None, None)
        self._annotator = Annotator(tagger, linker, first, keep_types=True)
        self.survives_fork = survives_fork(tagger, linker, self.kb) if named else self.kb is None
        self.survives_fork &= not first.asker
        kbs = [_shown(str(each)) for each in kb_files(revision.get("kb"))]
        self.loaded = {
            "Knowledge base": ", ".join(kbs) or "none; only a record's own classes are known",
            "Method": first.method,
            "Tagger": _shown(tools["tagger"]) if tagger else "none; send spans with the text",
            "Linker": _shown(tools["linker"]) if linker else "none",
        }
        """What anyone who reaches the service may know of it."""
        for reviser in self._revisers.values():
            reviser.asker = first.asker
            reviser.compile()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, self._arguments

    def reviser(self, explain: bool, large: bool = False) -> RecordReviser:
        """The reviser for a kind of request."""
        return self._revisers[explain, large]

    def annotate(
        self,
        documents: Sequence[Placed],
        reviser: RecordReviser,
        offsets: str = CODE_POINTS,
        order: ScoreOrder | None = None,
    ) -> list[Record]:
        """Tag, link and revise some documents."""
        annotator = self._annotator
        if offsets == UTF_16:  # the tools count code points
            documents = [(_in_code_points(each, place), place) for each, place in documents]
        batch = [annotator.accept(*each) for each in documents]
        linked = annotator.link(annotator.tag(batch))
        records = reviser.revise_entries([check(*each) for each in linked], order)
        return list(map(to_utf16, records)) if offsets == UTF_16 else records

    def rank(self, document: Record, place: str, large: bool) -> Record:
        """Annotate a text, with a `ranking` of each mention's links.

        That is read from explanations, which are large, so a section's are dropped at once.
        """
        annotator, reviser = self._annotator, self.reviser(True, large)
        [(record, _)] = annotator.link(annotator.tag([annotator.accept(document, place)]))
        found, mentions = record["mentions"], []
        for first in range(0, len(found), _SECTION):
            section = check(record | {"mentions": found[first : first + _SECTION]}, place)
            for mention in reviser.revise_entries([section])[0]["mentions"]:
                del mention["explanation"]
                mention["ranking"] = _ranking(mention, mention.pop("pairs"))
                mentions.append(mention)
        return record | {"mentions": mentions}

    def spot(self, document: Record, place: str) -> Record:
        """A document with the tagger's mentions, but for dates and numbers."""
        annotator = self._annotator
        [(record, _)] = annotator.tag([annotator.accept(document, place)])
        named = [m for m in record["mentions"] if not annotator.is_value(best(m.get("types")))]
        return record | {"mentions": named}


def _ranking(mention: Record, pairs: list[Record]) -> list[tuple[str, float]]:
    """The chosen link and then the others, scored so that sorting keeps this order.

    Spotlight's clients get no type, so a link's score is that of all its pairs together.
    """
    totals: dict[str, float] = defaultdict(float)
    for pair in pairs:
        if pair["link"] is not None:
            totals[pair["link"]] = round(totals[pair["link"]] + pair["score"], 6)
    top = min(1.0, max(mention["confidence"], totals.pop(mention["link"], 0.0)))
    rivals = sorted(totals, key=totals.__getitem__, reverse=True)
    return [(mention["link"], top), *((link, min(top, totals[link])) for link in rivals)]


def _shown(setting: str) -> str:
    """A tool or a knowledge base, without a password or the folders of this machine."""
    if is_url(setting):
        return display_url(setting)
    kind, _, which = setting.partition(":")
    if len(kind) > 1 and kind.isalpha() and which:  # and so no drive
        return f"{kind}:{_shown(which)}"
    return Path(setting).name if Path(setting).exists() else setting


def _in_code_points(document: Any, place: str) -> Any:
    if isinstance(document, dict) and "mentions" in document:
        return to_code_points(checker(UTF_16)(document, place).record)
    return document
