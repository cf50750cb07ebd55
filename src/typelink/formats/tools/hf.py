"""The dicts of Hugging Face's token-classification pipeline, grouped into entities or not."""

import re
from itertools import pairwise
from statistics import fmean

from msgspec import Struct

from typelink.formats.draft import Draft, Span, as_struct, candidates, checked_name
from typelink.formats.locate import is_inside_word, locate
from typelink.formats.places import MissingTextError
from typelink.formats.splitting import Context, JsonReplies, RawDocument
from typelink.formats.tools.entity_lists import list_field, text_and_entities
from typelink.formats.tools.tags import split_tag
from typelink.names import fold
from typelink.records import Record

SUFFIXES = (".json", ".jsonl")

_CONTINUES, _SPACES = "##", "▁Ġ "
_UNKNOWN = re.compile(r"\[UNK\]|<unk>|<0x..>|\ufffd")
_BYTES = re.compile(r"[Â-ô] ?[¡-¿Ģ-Ń]")  # a character as byte-level tokenizers spell its UTF-8


class _Item(Struct, gc=False):
    """A token, which has `entity`, or a group of them, which has `entity_group`."""

    word: str
    score: float | None = None
    entity: str | None = None
    entity_group: str | None = None
    index: int | None = None
    start: int | None = None
    end: int | None = None

    def __post_init__(self) -> None:
        if not (self.entity or self.entity_group):
            raise ValueError("Object missing required field `entity` or `entity_group`")

    @property
    def tag(self) -> tuple[str, str]:
        """The place in the entity, as a letter of BIOES, and the label."""
        return ("S", self.entity_group) if self.entity_group else split_tag(self.entity or "")

    @property
    def letters(self) -> str:
        return self.word.removeprefix(_CONTINUES).lstrip(_SPACES)


split = JsonReplies(list_field, by_id=True)


def parse(raw: RawDocument, context: Context) -> Record:
    """One saved list. An entity has its first word's label, and the mean of its scores."""
    text, value = text_and_entities(raw.json(), context.text)
    items = as_struct(value, list[_Item], "the output of a token-classification pipeline")
    groups = [group for group in _groups(items) if group[0].tag[1] not in ("", "O")]
    draft = Draft(text)
    for group, (start, end) in zip(groups, _spans(groups, text), strict=True):
        label, name = group[0].tag[1], _name(group)
        scores = [each.score for each in group if each.score is not None and each.tag[1] == label]
        if text is not None:
            start, end = _checked(text, start, end, name)
        draft.add(
            start,
            end,
            name if text is None and len(name) == end - start else None,
            types=candidates([(label, fmean(scores) if scores else None)]),
        )
    return draft.record()


def _groups(items: list[_Item]) -> list[list[_Item]]:
    groups: list[list[_Item]] = []
    for item in items:
        if groups and _continues(groups[-1], item):
            groups[-1].append(item)
        elif item.letters:
            groups.append([item])
    return groups


def _continues(group: list[_Item], item: _Item) -> bool:
    """Tokens tagged O are left out of the list, so a gap in `index` ends an entity too."""
    last = group[-1]
    if item.index is not None and last.index is not None and item.index != last.index + 1:
        return False
    if _same_word(last, item):
        return True
    if item.index is None and item.start and last.end and item.start > last.end + 1:
        return False
    position, label = item.tag
    return label == group[0].tag[1] and position not in "BSU" and last.tag[0] not in "ELSU"


def _same_word(last: _Item, item: _Item) -> bool:
    if item.start is None or item.end is None:
        return item.word.startswith(_CONTINUES)
    if item.start != last.end:
        return False
    unspaced = item.word[:1] not in _SPACES and item.end - item.start <= len(item.word)
    joint = last.word[-1:] + item.word[:1]
    return item.word.startswith(_CONTINUES) or (unspaced and is_inside_word(joint, 1))


def _name(group: list[_Item]) -> str:
    """The entity as the tokenizer spells it."""
    parts = [group[0].letters]
    for last, item in pairwise(group):
        joined = item.start == last.end and item.start is not None and item.word[:1] not in _SPACES
        parts.append(("" if joined or _same_word(last, item) else " ") + item.letters)
    return "".join(parts)


def _spans(groups: list[list[_Item]], text: str | None) -> list[Span]:
    ends = [(group[0].start, group[-1].end) for group in groups]
    spans = [(start, end) for start, end in ends if start is not None and end is not None]
    if len(spans) == len(groups):
        return spans
    if text is None:
        raise MissingTextError("a slow tokenizer gives no offsets; give the text with --text")
    return list(locate(text, [(_name(group), None) for group in groups]))


def _checked(text: str, start: int, end: int, name: str) -> Span:
    """The span without the space that some tokenizers count into it."""
    found = text[start:end]
    garbled = _UNKNOWN.search(name) or (_BYTES.search(name) and not found.isascii())
    checked_name(text, start, end, None if garbled or _letters(found) == _letters(name) else name)
    return start + len(found) - len(found.lstrip()), end


def _letters(name: str) -> str:
    """What is left of a name after any tokenizer, which may drop its case and its accents."""
    return "".join(filter(str.isalnum, fold(name)))
