import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typelink.records import best
from typelink.tools.hf import split_words
from typelink.tools.pieces import block_starts, cut, windows
from typelink.tools.pooling import Scheme, distribution


@given(st.text("ab. \n。😀", max_size=200), st.integers(1, 40))
def test_pieces_lose_only_space(text, limit):
    pieces = list(cut([text], limit))
    assert all(0 < len(each.text) <= limit for each in pieces)
    assert all(text.startswith(each.text, each.start) for each in pieces)
    assert "".join("".join(each.text for each in pieces).split()) == "".join(text.split())


def test_pieces_end_at_the_strongest_break():
    def first(text):
        return next(cut([text], 20)).text

    assert first("one two three\n\nA. B c d e") == "one two three\n\n"
    assert first("one two three. A\nb c d e") == "one two three. "
    assert first("one two three New York") == "one two three New "


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_heading_or_an_empty_line_ends_a_block_and_wrapping_does_not(end):
    lines = ["Ada", "Ada was born in New", "York, the child of Tom", "", "Tom Quill sold paper."]
    text = end.join(lines)
    assert [text[at:].splitlines()[0] for at in block_starts(text)] == [lines[1], lines[4]]


@given(st.integers(0, 5000), st.integers(1, 510))
def test_windows_fit_and_answer_for_each_token_once(length, width):
    found = list(windows(length, width))
    assert [at for _, _, first, last in found for at in range(first, last)] == list(range(length))
    assert all(0 <= start <= first < last <= end <= length for start, end, first, last in found)
    assert all(end - start <= width for start, end, _, _ in found)
    assert len(found) <= 1 or length > width


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-PER I-PER B-PER O I-LOC", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("I-PER I-ORG I-ORG", [(0, 1, "PER"), (1, 3, "ORG")]),
        ("S-PER B-PER E-PER I-PER", [(0, 1, "PER"), (1, 3, "PER"), (3, 4, "PER")]),
        ("B-ORG L-ORG U-ORG", [(0, 2, "ORG"), (2, 3, "ORG")]),
        ("B-PER M-PER E-PER S-PER", [(0, 3, "PER"), (3, 4, "PER")]),
        ("PER-B PER-I PER-B O LOC_B", [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]),
        ("B-VITAMIN-B I-VITAMIN-B", [(0, 2, "VITAMIN-B")]),
        ("LOC LOC O person-actor", [(0, 2, "LOC"), (3, 4, "person-actor")]),
    ],
)
def test_spans_in_every_spelling(tags, spans):
    names = sorted(set(tags.split()))
    assert list(Scheme(names).spans([names.index(tag) for tag in tags.split()])) == spans


def test_pooling_adds_positions_and_leaves_out_what_is_no_type():
    scheme = Scheme(["O", "B-PER", "I-PER", "B-ORG", "<START>"])
    scores = np.array([[0.1, 0.5, 0.1, 0.2, 0.1], [0.2, 0.1, 0.5, 0.2, 0.0]])
    assert scheme.pool(scores, "PER") == {"PER": 0.75, "ORG": 0.25}


def test_report_6_the_decoded_label_stays_the_best():
    scores = distribution({"PER": 0.6, "ORG": 0.1, "LOC": 0.3}, "ORG")
    assert (best(scores), scores) == ("ORG", {"ORG": 0.4, "PER": 0.4, "LOC": 0.2})


def test_sentencepiece_words_shed_spaces_and_punctuation():
    text = "in Michigan. 北京 😀"
    offsets = [(0, 2), (2, 7), (7, 11), (11, 12), (12, 13), (13, 14), (14, 15), (16, 17), (16, 17)]
    words = split_words(text, offsets, [0, 1, 1, 1, 2, 2, 2, 3, 3])
    assert [(token, text[start:end]) for token, start, end in words] == [
        (0, "in"), (1, "Michigan"), (3, "."), (5, "北"), (6, "京"), (7, "😀"),
    ]  # fmt: skip
