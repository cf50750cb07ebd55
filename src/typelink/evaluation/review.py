"""Without gold data: judge a random sample of the changes, and estimate the net gain."""

import codecs
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from xopen import xopen

from typelink.errors import InputError
from typelink.evaluation.choices import Records, ToolsChoices, entries, final_choices, records_name
from typelink.evaluation.names import DisplayNames
from typelink.evaluation.sample import ORIGIN, Sample, find_changes
from typelink.io.files import StrPath, display_name, open_output
from typelink.io.guard import protect_inputs
from typelink.io.offsets import CODE_POINTS
from typelink.io.sheets import MAX_SHEET_BYTES, find_sheet, sheet_bytes
from typelink.kb import kb_files, open_kb
from typelink.kb.base import KnowledgeBase

_VERDICTS = {
    **dict.fromkeys(["better", "b", "right", "fixed"], "better"),
    **dict.fromkeys(["worse", "w", "wrong", "broken"], "worse"),
    **dict.fromkeys(["same", "s", "neither"], "same"),
}
_Z = 1.959964  # for 95%


class Estimate(Struct, frozen=True):
    """The net gain, in mentions: the changes for the better less those for the worse."""

    better: int
    worse: int
    same: int
    unjudged: int
    changes: int
    """In the whole corpus, as is `mentions`."""
    mentions: int
    net: float
    low: int
    high: int

    def __str__(self) -> str:
        counts = [f"{round(each):+,}" for each in (self.net, self.low, self.high)]
        shares = [f"{each / self.mentions:+.1%}" for each in (self.net, self.low, self.high)]
        verdict = "The revision helps." if self.low > 0 else "The revision does harm."
        if self.low <= 0 <= self.high:
            more = self.better + self.worse + self.same < self.changes
            verdict = (
                "The sample shows neither a gain nor a loss" + "; judge more rows" * more + "."
            )
        return (
            f"Judged {self.better + self.worse + self.same:,} of {self.changes:,} changes: "
            f"{self.better:,} better, {self.worse:,} worse, {self.same:,} the same."
            + (f" Rows with no verdict: {self.unjudged:,}." if self.unjudged else "")
            + f"\nNet gain in mentions: {counts[0]} (95% interval {counts[1]} to {counts[2]})."
            f"\nAs a share of all {self.mentions:,}: {shares[0]} ({shares[1]} to {shares[2]})."
            f"\n{verdict}"
        )


def write_sample(
    revised: Records,
    output: StrPath | None,
    *,
    size: int = 100,
    seed: int = 0,
    kb: StrPath | KnowledgeBase | None = None,
    offsets: str = CODE_POINTS,
) -> int:
    """Write up to `size` changes, drawn at random, as CSV to judge. Returns how many.

    The rows are in random order, so the first of them are a random sample too. `kb` gives names
    to identifiers such as QIDs.
    """
    sample, tools_choices = Sample(size, seed), ToolsChoices()
    protect_inputs([revised, *kb_files(kb)], [output])
    if output is not None and _has_verdicts(output):
        raise InputError(
            f"{output} holds verdicts, which a new sample would erase; name another file"
        )
    name = records_name(revised, "the revised data")
    names = DisplayNames(None if kb is None else open_kb(kb))
    mentions = 0
    with open_output(output) as stream:
        for number, entry in enumerate(entries(revised, name, offsets), 1):
            for index, change in find_changes(
                entry, number, tools_choices(entry), final_choices(entry)
            ):
                sample.offer(mentions + index, change)
            mentions += len(entry.mentions)
        if not sample.changes:
            raise InputError(
                f"{name}: none of the {mentions:,} mentions differs from the tools' best "
                "candidates, so there is nothing to review"
            )
        # Excel reads a file as UTF-8 only if it starts with the mark.
        stream.write(codecs.BOM_UTF8 + b"".join(sample.lines(mentions, names)))
    return min(size, sample.changes)


def estimate_gain(sheet: StrPath) -> Estimate:
    """Read the verdicts on a sample, and estimate the net gain over the whole corpus."""
    name = display_name(sheet)
    verdicts: Counter[str] = Counter()
    origins: dict[tuple[int, int], int] = {}
    for row, verdict, origin in _read_sheet(sheet_bytes(sheet), name):
        word = verdict.strip().rstrip(".").lower()
        if word and word not in _VERDICTS:
            if not origin.strip():  # a note or a total under the table
                continue
            raise InputError(
                f"{name}, row {row}: the verdict is {verdict!r:.60}; write better, worse or same, "
                "or leave it empty"
            )
        found = re.fullmatch(
            r"(\d{1,15}) changes in ([1-9]\d{0,14}) mentions", origin.strip().lower()
        )
        if not found:
            raise InputError(
                f"{name}, row {row}: `{ORIGIN}` is {origin!r:.60}; leave that column as "
                "`review sample` wrote it"
            )
        origins.setdefault((int(found[1]), int(found[2])), row)
        verdicts[_VERDICTS.get(word, "")] += 1
    better, worse, same = verdicts["better"], verdicts["worse"], verdicts["same"]
    if not (judged := better + worse + same):
        raise InputError(f"{name}: no row has a verdict; write better, worse or same, and save")
    (changes, mentions), *others = origins
    if others:
        raise InputError(
            f"{name}, row {origins[others[0]]}: `{ORIGIN}` differs from the rows above; "
            "score each corpus's sample on its own"
        )
    if judged > changes:
        raise InputError(f"{name}: {judged} verdicts on {changes} changes; remove repeated rows")
    low, high = _interval(better, worse, judged, changes)
    net = changes * (better - worse) / judged
    return Estimate(better, worse, same, verdicts[""], changes, mentions, net, low, high)


def _interval(better: int, worse: int, judged: int, changes: int) -> tuple[int, int]:
    """The judged changes count as they are. The rest get a Wald interval, with one imagined
    change for the better and one for the worse, so that a unanimous sample still has a width."""
    rest, size = changes - judged, judged + 2
    mean = (better - worse) / size
    variance = (better + worse + 2) / size - mean**2
    margin = _Z * math.sqrt(variance * rest * (1 + rest / size))
    low, high = math.floor(rest * mean - margin), math.ceil(rest * mean + margin)
    return better - worse + max(low, -rest), better - worse + min(high, rest)


def _read_sheet(data: bytes, name: str) -> Iterator[tuple[int, str, str]]:
    """The number, verdict and origin of each row that has either."""
    # The two columns that are read hold ASCII, so a spreadsheet's own code page does no harm.
    text = unicodedata.normalize("NFKC", data.decode("utf-8-sig", errors="replace"))
    if (sheet := find_sheet(text, name, lambda row: "verdict" in row and ORIGIN in row)) is None:
        raise InputError(
            f"{name}: no header row has the columns `verdict` and `{ORIGIN}`; fill in the file "
            "from `typelink review sample`, and save it as CSV in UTF-8, not as a workbook or "
            "UTF-16"
        )
    verdict, origin = map(sheet.headings.index, ("verdict", ORIGIN))
    return ((n, row[verdict], row[origin]) for n, row in sheet.rows if row[verdict] or row[origin])


def _has_verdicts(path: StrPath) -> bool:
    if not Path(path).is_file():
        return False
    try:
        with xopen(path, "rb", threads=0) as stream:  # `open_bytes` refuses a command's output
            return any(verdict for _, verdict, _ in _read_sheet(stream.read(MAX_SHEET_BYTES), ""))
    except (InputError, OSError, EOFError):  # it is no sample
        return False
