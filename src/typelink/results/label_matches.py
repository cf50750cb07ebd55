"""What the user's own labels were taken to mean, for the summary."""

from collections import Counter, defaultdict

from typelink.batch.arrange import Batch
from typelink.results.summary import SHOWN_CLASSES, LabelMatch


def label_matches(batch: Batch) -> dict[str, LabelMatch]:
    """Each label that is neither the model's nor built in, with its type and its classes."""
    labels, counts = batch.evidence.labels, Counter[str]()
    if labels.plain:
        return {}
    for label, count in Counter(batch.evidence.offered.names).items():
        if (meaning := labels.meaning(label)).free:
            counts[meaning.spelling] += count
    agreed = {} if labels.classes.listed else _agreed(batch)
    matches = {}
    for label, count in counts.items():
        meaning = labels.meaning(label)
        keys = meaning.match.keys[: 4 * SHOWN_CLASSES] if meaning.match else []
        names = list(dict.fromkeys(map(labels.classes.name, keys))) or sorted(agreed.get(label, ()))
        kind = labels.types[meaning.type] if meaning.type >= 0 else None
        matches[label] = LabelMatch(count, kind, tuple(names[: SHOWN_CLASSES + 1]))
    return matches


def _agreed(batch: Batch) -> dict[str, set[str]]:
    """Where the classes cannot be listed, those of the candidates that agreed with each label."""
    c, evidence = batch.candidates, batch.evidence
    agreed: dict[str, set[str]] = defaultdict(set)
    owners = c.link_start.searchsorted(range(len(c.link_p)), side="right") - 1
    for link, mention in enumerate(owners.tolist()):
        for label in evidence.offered.names[slice(*evidence.start[mention : mention + 2])]:
            if (verdict := evidence.verdict(c, mention, link, label)) and verdict.weight > 0:
                agreed[evidence.labels.spelling(label)].add(verdict.name)
    return agreed
