"""What a run saw and changed."""

from msgspec import Struct
from msgspec.structs import astuple, replace

MAX_LABELS, SHOWN_LABELS, SHOWN_CLASSES = 1000, 30, 3
_GET = "`typelink kb get dbpedia` downloads DBpedia for `--kb dbpedia`"


class LabelMatch(Struct, frozen=True):
    """What one of the user's own labels was taken to mean."""

    mentions: int
    type: str | None
    classes: tuple[str, ...]
    """The names of the first few classes that it matched."""

    def __add__(self, other: "LabelMatch") -> "LabelMatch":
        classes = self.classes
        if other.classes != classes:  # the records' own classes, which differ between batches
            classes = tuple(sorted({*classes, *other.classes})[: SHOWN_CLASSES + 1])
        return LabelMatch(self.mentions + other.mentions, self.type, classes)

    def __str__(self) -> str:
        names = "; ".join(self.classes[:SHOWN_CLASSES]) + "; …" * (
            len(self.classes) > SHOWN_CLASSES
        )
        return f"{names} ({self.type})" if names and self.type else names or self.type or ""


class Summary(Struct):
    """Counts that add up with `+` and read well with `str`."""

    documents: int = 0
    mentions: int = 0
    types_changed: int = 0
    links_changed: int = 0
    passed_through: int = 0
    flagged: int = 0
    corrected: int = 0
    candidates: int = 0
    without_candidates: int = 0
    """Mentions to which the linker gave nothing, not even NIL."""
    known_candidates: int = 0
    informative_candidates: int = 0
    """Known candidates with a class that the model has learned."""
    unknown_labels: int = 0
    """Roles, frames and relations with no label that the model has learned."""
    questions: int = 0
    questions_sent: int = 0
    """The others had been answered before."""
    unanswered: int = 0
    tokens: int = 0
    labels: dict[str, LabelMatch] = {}
    """The labels that are neither the model's nor built in."""

    def __add__(self, other: "Summary") -> "Summary":
        labels = dict(self.labels)
        for label, match in other.labels.items():
            if label in labels:
                labels[label] += match
            elif len(labels) < MAX_LABELS:
                labels[label] = match
        counts = zip(astuple(self)[:-1], astuple(other)[:-1], strict=True)
        return replace(Summary(*(a + b for a, b in counts)), labels=labels)

    def __str__(self) -> str:
        lines = [
            f"{_many(self.mentions, 'mention')} in {_many(self.documents, 'document')}: "
            f"{_many(self.types_changed, 'type')} and {_many(self.links_changed, 'link')} changed."
        ]
        matched = any(each.classes for each in self.labels.values())
        if self.candidates:
            lines.append(
                f"Classes are known for {self.known_candidates / self.candidates:.0%} of "
                f"{_many(self.candidates, 'link candidate')}."
            )
            if 10 * self.known_candidates < self.candidates:
                lines.append(f"Pass a knowledge base that holds these entities with --kb. {_GET}.")
            elif 3 * self.informative_candidates < self.known_candidates and not matched:
                share = self.informative_candidates / self.known_candidates
                lines.append(
                    f"The model knows a class of only {share:.0%} of those: build the knowledge "
                    "base with --taxonomy, or fit a model."
                )
        if 4 * self.without_candidates > 3 * (self.mentions - self.passed_through):
            lines.append(
                f"The linker offered nothing for {_many(self.without_candidates, 'mention')}. "
                f"{_GET}, with names for the offline linker."
            )
        if self.passed_through:
            lines.append(f"{_many(self.passed_through, 'mention')} passed through untouched.")
        if self.corrected:
            lines.append(f"{_many(self.corrected, 'mention')} set by your corrections.")
        if self.questions:
            kept = self.questions - self.questions_sent
            lines.append(
                f"{_many(self.questions_sent, 'question')} asked"
                + f", using {_many(self.tokens, 'token')}" * (self.tokens > 0)
                + f"; {_many(kept, 'earlier answer')} reused" * (kept > 0)
                + f"; no opinion on {self.unanswered:,}" * (self.unanswered > 0)
                + "."
            )
        if self.flagged:
            lines.append(f"{_many(self.flagged, 'mention')} flagged.")
        if self.unknown_labels:
            lines.append(
                f"Roles and relations that the model does not know: {self.unknown_labels:,}; "
                "they changed nothing."
            )
        return "\n".join(lines + _label_lines(self.labels))


def _label_lines(labels: dict[str, LabelMatch]) -> list[str]:
    ranked = sorted(labels, key=lambda label: (-labels[label].mentions, label))
    matched = [f"  {label:.60}: {labels[label]}" for label in ranked if str(labels[label])]
    rest = [f"{label:.60}" for label in ranked if not str(labels[label])]
    lines = []
    if matched:
        lines += ["Labels matched these classes and types (correct them with --labels FILE):"]
        lines += matched[:SHOWN_LABELS]
        lines += [f"  and {len(matched) - SHOWN_LABELS} more"] * (len(matched) > SHOWN_LABELS)
    if rest:
        more = f" and {len(rest) - SHOWN_LABELS} more" * (len(rest) > SHOWN_LABELS)
        names = ", ".join(rest[:SHOWN_LABELS])
        lines += [f"Labels that matched nothing, and were no evidence: {names}{more}."]
    return lines


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
