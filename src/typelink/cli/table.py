"""Revised documents as tables for people to read."""

import io
import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from typelink.io.offsets import UTF_16, to_code_points
from typelink.io.terminal import printable
from typelink.records import NIL, Record

_SPACES = re.compile(r"\s+")


def render(records: list[Record], width: int, color: bool, offsets: str) -> bytes:
    """A heading and a table for each document, which was revised with `explain`."""
    page = io.StringIO()
    console = Console(file=page, width=width, force_terminal=color)
    for record in map(to_code_points, records) if offsets == UTF_16 else records:
        name = "" if record.get("id") is None else f"{record['id']}  "
        heading = Text.assemble(_text(name, "bold"), _text((record.get("text") or "")[:width]))
        console.print(heading, no_wrap=True, overflow="ellipsis")
        console.print(_table(record) if record["mentions"] else "(no mentions)", "")
    return page.getvalue().encode()


def _table(record: Record) -> Table:
    table = Table(box=box.SQUARE, show_lines=True)
    for title in ("Mention", "Tools", "Revised"):
        table.add_column(title, overflow="fold", max_width=40)
    table.add_column("Conf.", justify="right", no_wrap=True)
    table.add_column("Reason", overflow="fold")
    for mention in record["mentions"]:
        start, end = int(mention["start"]), int(mention["end"])
        words = mention.get("text") or (record.get("text") or "")[start:end] or f"{start}-{end}"
        explanation, changed = mention["explanation"], mention["changed"]
        flags = "".join(f" [{flag}]" for flag in mention.get("flags", ()))
        table.add_row(
            _text(words),
            _pair(explanation["tools"] if changed else mention, changed, "red"),
            _pair(mention, changed, "bold green") if changed else _text("unchanged", "dim"),
            f"{mention['confidence']:.2f}",
            _text(explanation["reason"] + flags),
        )
    return table


def _pair(choice: Record, changed: list[str], style: str) -> Text:
    return Text("\n").join(
        _text(choice[side] or nothing, style if side in changed else "")
        for side, nothing in (("type", "-"), ("link", NIL))
    )


def _text(words: str, style: str = "") -> Text:
    """Users' text, with no effect as markup or on the terminal."""
    return Text(printable(_SPACES.sub(" ", words)), style)
