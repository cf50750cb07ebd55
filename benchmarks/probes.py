"""Short texts in which a namesake tempts a wrong change, with tools that are right."""

import re
from collections.abc import Callable

from benchmarks.common import ROOT, Records, knowledge_base
from typelink import Reviser, open_kb

MARKED = re.compile(r"\[([^|\]]+)\|([^|\]]+)\|([^\]]+)\]")
Rivals = Callable[[str], list[str]]


def documents(rivals: Rivals) -> Records:
    """Each text with the right links as one answer, at 0.99, and at 0.9 among rivals."""
    lines = (ROOT / "tests" / "core" / "probes.txt").read_text("utf-8").splitlines()
    found = []
    for line in filter(MARKED.search, lines):
        text, spans = "", []
        for at, piece in enumerate(pieces := MARKED.split(line)):
            if at % 4 == 1:
                spans.append((len(text), piece, *pieces[at + 1 : at + 3]))
            text += piece if at % 4 < 2 else ""
        for form in ("one", "sure", "rivals"):
            mentions = []
            for start, name, label, link in spans:
                others = [each for each in rivals(name) if each != link][:2]
                links = {link: 0.9} | dict.fromkeys(others, 0.1 / max(len(others), 1))
                links = {"one": link, "sure": {link: 0.99}, "rivals": links}[form]
                span = {"start": start, "end": start + len(name), "text": name}
                mentions.append(span | {"types": {label: 0.99}, "links": links})
            found.append({"text": text, "mentions": mentions})
    return found


def changed() -> tuple[list[tuple[str, dict]], int]:
    """The mentions that were changed, each with its text; and how many there are in all."""
    kb = open_kb(knowledge_base("wide"))
    revised = Reviser(kb).stream(documents(lambda name: [*kb.named([name])[0]]))
    mentions = [(each["text"], m) for each in revised for m in each["mentions"]]
    return [(text, m) for text, m in mentions if m["changed"]], len(mentions)
