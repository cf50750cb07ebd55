"""What a run saw and changed."""

from msgspec import Struct
from msgspec.structs import astuple


class Summary(Struct):
    """Counts that add up with `+` and read well with `str`."""

    documents: int = 0
    mentions: int = 0
    types_changed: int = 0
    links_changed: int = 0
    passed_through: int = 0
    flagged: int = 0
    candidates: int = 0
    known_candidates: int = 0
    informative_candidates: int = 0
    """Known candidates with a class that the model has learned."""
    unknown_labels: int = 0
    """Roles, frames and relations with no label that the model has learned."""

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        lines = [
            f"{_many(self.mentions, 'mention')} in {_many(self.documents, 'document')}: "
            f"{_many(self.types_changed, 'type')} and {_many(self.links_changed, 'link')} changed."
        ]
        if self.candidates:
            lines.append(
                f"Classes are known for {self.known_candidates / self.candidates:.0%} of "
                f"{_many(self.candidates, 'link candidate')}."
            )
            if not self.known_candidates:
                lines.append("Pass a knowledge base that holds these entities with --kb.")
            elif 3 * self.informative_candidates < self.known_candidates:
                share = self.informative_candidates / self.known_candidates
                lines.append(
                    f"The model knows a class of only {share:.0%} of those: build the knowledge "
                    "base with --taxonomy, or fit a model."
                )
        if self.passed_through:
            lines.append(f"{_many(self.passed_through, 'mention')} passed through untouched.")
        if self.flagged:
            lines.append(f"{_many(self.flagged, 'mention')} flagged.")
        if self.unknown_labels:
            lines.append(
                f"Roles and relations that the model does not know: {self.unknown_labels:,}; "
                "they changed nothing."
            )
        return "\n".join(lines)


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
