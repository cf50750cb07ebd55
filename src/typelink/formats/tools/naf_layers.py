"""The text of a NAF file, and the way from its spans of terms and words to offsets."""

from collections.abc import Callable, Iterator
from functools import cached_property

from typelink.formats.draft import Span
from typelink.formats.markup import Element, parse_xml
from typelink.formats.places import LineError, parse_number
from typelink.io.offsets import Utf16

_PREPOSITIONS = {"P", "IN", "TO", "ADP"}
_MAX_STEPS = 3  # from a multiword's component to the multiword, its terms and their words


class Naf:
    """One parsed file. Offsets are in code points, whatever its producer counted."""

    def __init__(self, data: bytes) -> None:
        self.root = parse_xml(data, ("NAF",), "NAF")
        public = self.root.find("nafHeader/public")
        self.id = None if public is None else public.get("publicId") or None
        self._words = self._by_id("wf", "subtoken")
        self._terms = self._by_id("term", "component", "mw")
        self.text, self._point = self._reading(self.root.findtext("raw"))

    def entities(self) -> Iterator[tuple[Element, list[Span]]]:
        """Each entity with its mentions."""
        for entity in self.root.iterfind("entities/entity"):
            spans = (span for span in entity.iter("span") if span.find("target") is not None)
            yield entity, [self.offsets(span.findall("target")) for span in spans]

    def offsets(self, targets: list[Element]) -> Span:
        """From the first word of some terms or words to the last."""
        words = [word for target in targets for word in self._words_of(target)]
        spans = [self._word_span(word, self._point) for word in words]
        for word, (start, _) in zip(words, spans, strict=True):
            form = (word.text or "")[:2]  # tokenisers respell quotes, brackets and word endings
            if self.text and form.isalnum() and not self.text.startswith(form, start):
                raise LineError(
                    f"the word {word.text!r:.40} is placed at {start}, but "
                    f"<raw> has {self.text[start : start + 20]!r} there; restore the original text",
                    word.sourceline,
                )
        return min(spans)[0], max(end for _, end in spans)

    def name(self, targets: list[Element]) -> str:
        """The lemmas of some terms."""
        terms = (self._terms.get(target.get("id")) for target in targets)
        return "_".join(term.get("lemma", "") for term in terms if term is not None).lower()

    def phrase(self, targets: list[Element]) -> tuple[Span, Span | None]:
        """A phrase and its head, past a leading preposition: "in Amarah" is about Amarah."""
        first = self._terms.get(targets[0].get("id"))
        if len(targets) > 1 and first is not None and first.get("pos") in _PREPOSITIONS:
            targets = targets[1:]
        inside = {target.get("id") for target in targets}
        heads = [target for target in targets if target.get("head") in ("yes", "true")] or [
            target for target in targets if self._parents.get(target.get("id")) not in inside
        ]
        return self.offsets(targets), self.offsets(heads) if len(heads) == 1 else None

    @cached_property
    def _parents(self) -> dict[str | None, str]:
        return {dep.get("to"): dep.get("from", "") for dep in self.root.iterfind("deps/dep")}

    def _words_of(self, target: Element) -> list[Element]:
        """The words behind a word, a term, a compound's component or a multiword."""
        names = self._parts_of(target.get("id"))
        for _ in range(_MAX_STEPS):
            if all(map(self._words.__contains__, names)):
                return list(map(self._words.__getitem__, names))
            names = [part for name in dict.fromkeys(names) for part in self._parts_of(name)]
        raise LineError(
            f"{target.get('id')!r} leads to no word; keep the text and terms layers whole",
            target.sourceline,
        )

    def _parts_of(self, name: str | None) -> list[str | None]:
        """What a term is made of. A component with no span of its own stands for its term."""
        if (term := self._terms.get(name)) is None:
            return [name]
        owner = term.getparent() if term.tag == "component" else None
        parts = term.findall("span/target") or term.findall("component/span/target")
        return [part.get("id") for part in parts] or [None if owner is None else owner.get("id")]

    def _by_id(self, *tags: str) -> dict[str | None, Element]:
        return {name: each for each in self.root.iter(*tags) if (name := each.get("id"))}

    @staticmethod
    def _word_span(word: Element, point: Callable[[int], int]) -> Span:
        start = parse_number(word.get("offset"), "the word's offset", line=word.sourceline)
        length = word.get("length") or str(len((word.text or "").strip()))
        return point(start), point(start + parse_number(length, "the length", line=word.sourceline))

    def _reading(self, raw: str | None) -> tuple[str | None, Callable[[int], int]]:
        """The text and the unit of offsets that most words agree with.

        Java producers count UTF-16 units, and XML parsers drop the CR that they counted too.
        """
        if not raw:
            return None, int
        texts = [raw, raw.replace("\n", "\r\n")] if "\n" in raw and "\r" not in raw else [raw]
        readings: list[tuple[str, Callable[[int], int]]] = [(text, int) for text in texts]
        if max(raw) > "\uffff":
            readings += [(text, Utf16(text).to_points) for text in texts]
        if len(readings) == 1:
            return readings[0]
        words = [
            (word.text.strip(), int(offset))
            for word in self._words.values()
            if word.text and (offset := word.get("offset", "")).isdecimal() and len(offset) < 12
        ]
        return max(
            readings,
            key=lambda reading: sum(
                reading[0].startswith(form, reading[1](at)) for form, at in words
            ),
        )
