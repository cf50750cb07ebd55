"""Without gold data: judge a random sample of the changes, and estimate the net gain."""

import codecs
import csv
import io
import math
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from typelink.errors import InputError
from typelink.evaluation.columns import (
    Choice,
    Source,
    choices,
    document_id,
    entries,
    source_name,
    surface,
)
from typelink.io.files import StrPath, display_name, open_bytes, open_output
from typelink.io.spreadsheet import encode_rows
from typelink.records import NIL, Entry

MAX_SHEET_BYTES = 64 << 20

_VERDICT, _ORIGIN = "verdict (better, worse or same)", "sampled from"
_HEADER = [_VERDICT, "mention", "old type", "old link", "new type", "new link", "context"]
_HEADER += ["document", "start", "end", _ORIGIN]
_VERDICTS = {
    word: words[0]
    for words in [("better", "b", "fixed"), ("worse", "w", "broken"), ("same", "s", "neither")]
    for word in words
}
_CONTEXT = 150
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


def write_sample(revised: Source, output: StrPath | None, *, size: int = 100, seed: int = 0) -> int:
    """Write up to `size` changes, drawn at random, as CSV to judge. Returns how many.

    The rows are in random order, so the first of them are a random sample too.
    """
    if size < 1:
        raise InputError(f"the sample's size is {size}; give 1 or more")
    if output is not None and _has_verdicts(output):
        raise InputError(
            f"{output} holds verdicts, which a new sample would erase; name another file"
        )
    name, chance = source_name(revised, "the revised records"), random.Random(seed)
    sample: list[list[object]] = []
    mentions = changes = 0
    with open_output(output) as stream:
        for number, entry in enumerate(entries(revised, name), 1):
            mentions += len(entry.mentions)
            for index, old, new in _changes(entry):
                changes += 1
                slot = len(sample) if len(sample) < size else chance.randrange(changes)
                if slot < size:
                    mention = entry.mentions[index]
                    words, context = _in_context(entry, index)
                    place = [document_id(entry, number), mention.start, mention.end]
                    sample[slot : slot + 1] = [["", words, *old, *new, context, *place]]
        if not sample:
            raise InputError(
                f"{name}: none of the {mentions:,} mentions differs from the tools' best "
                "candidates, so there is nothing to review"
            )
        chance.shuffle(sample)
        # In words, which a spreadsheet does not reformat, and on every row, so that any may go.
        origin = f"{changes} changes in {mentions} mentions"
        # Excel reads a file as UTF-8 only if it starts with the mark.
        stream.write(codecs.BOM_UTF8 + encode_rows([_HEADER, *([*row, origin] for row in sample)]))
    return len(sample)


def estimate_gain(sheet: StrPath) -> Estimate:
    """Read the verdicts on a sample, and estimate the net gain over the whole corpus."""
    name = display_name(sheet)
    verdicts: Counter[str] = Counter()
    origins: dict[tuple[int, int], int] = {}
    for row, verdict, origin in _read_sheet(sheet):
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
                f"{name}, row {row}: `{_ORIGIN}` is {origin!r:.60}; leave that column as "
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
            f"{name}, row {origins[others[0]]}: `{_ORIGIN}` differs from the rows above; "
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


def _changes(entry: Entry) -> Iterator[tuple[int, tuple[str, str], tuple[str, str]]]:
    def pairs(types: list[Choice], links: list[Choice]) -> list[tuple[str, str]]:
        return [(_text(kind), _text(link) or NIL) for kind, link in zip(types, links, strict=True)]

    both = zip(pairs(*choices(entry, "tools")), pairs(*choices(entry, "choices")), strict=True)
    return ((index, old, new) for index, (old, new) in enumerate(both) if old != new)


def _text(choice: Choice) -> str:
    return choice if isinstance(choice, str) else ""


def _in_context(entry: Entry, index: int) -> tuple[str, str]:
    """A mention's words, and the text around them, or else the mentions around them."""
    mention, text = entry.mentions[index], entry.document.text
    words = surface(mention, text)
    if text is None:
        left, right = (
            [surface(each, None) for each in side]
            for side in (
                entry.mentions[max(0, index - 5) : index],
                entry.mentions[index + 1 : index + 6],
            )
        )
        context = " … ".join([*left, f"[[{words}]]", *right])
    else:
        lead = text[max(0, mention.start - _CONTEXT) : mention.start]
        context = f"{lead}[[{words}]]{text[mention.end : mention.end + _CONTEXT]}"
    return " ".join(words.split()), " ".join(context.split())


def _read_sheet(path: StrPath) -> Iterator[tuple[int, str, str]]:
    """The number, verdict and origin of each row that has either."""
    name = display_name(path)
    with open_bytes(path) as stream:
        data = stream.read(MAX_SHEET_BYTES + 1)
    if len(data) > MAX_SHEET_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_SHEET_BYTES >> 20} MiB for a sample")
    # The two columns that are read hold ASCII, so a spreadsheet's own code page does no harm.
    text = unicodedata.normalize("NFKC", data.decode("utf-8-sig", errors="replace"))
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        columns = None
        try:
            for number, row in enumerate(rows, 1):
                if columns is None:
                    columns = _columns(row)
                    continue
                verdict, origin = (row[at] if at < len(row) else "" for at in columns)
                if verdict.strip() or origin.strip():
                    yield number, verdict, origin
        except csv.Error as error:
            if columns:
                raise InputError(f"{name}, line {rows.line_num}: not valid CSV ({error})") from None
        if columns:
            return
    raise InputError(
        f"{name}: no header row has the columns `verdict` and `{_ORIGIN}`; fill in the file from "
        "`typelink review sample`, and save it as CSV in UTF-8, not as a workbook or UTF-16"
    )


def _has_verdicts(path: StrPath) -> bool:
    try:
        return Path(path).is_file() and any(verdict.strip() for _, verdict, _ in _read_sheet(path))
    except InputError:  # it is no sample
        return False


def _columns(row: list[str]) -> tuple[int, int] | None:
    names = [" ".join(re.findall("[a-z]+", cell.partition("(")[0].lower())) for cell in row]
    if "verdict" in names and _ORIGIN in names:
        return names.index("verdict"), names.index(_ORIGIN)
    return None
