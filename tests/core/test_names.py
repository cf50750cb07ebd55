import pytest
from hypothesis import given
from hypothesis import strategies as st

from typelink import names
from typelink.names import rows, words

SAME = [
    ("St. Étienne", "ST ETIENNE"),
    ("Łódź", "Lodz"),
    ("Gießen", "GIESSEN"),
    ("Москва", "МОСКВА"),
    ("Αθήνα", "ΑΘΗΝΑ"),
    ("O’Brien", "O'Brien"),
    ("Zentrova Corp.", "Zentrova Corporation"),
    ("Samsung Electronics Co., Ltd.", "Samsung Electronics"),
    ("Nike, Inc.", "NIKE"),
    ("Home Depot (The)", "The Home Depot"),
    ("Ottoline Vask's", "Dr. Ottoline Vask"),
    ("U.N.", "UN"),
]
DIFFERENT = [
    ("C++", "C"),
    ("张伟", "张伟明"),
    ("Portland, Maine", "Portland, Oregon"),
    ("Inc.", "Co"),
]


@pytest.mark.parametrize(("one", "other"), SAME + DIFFERENT)
def test_keys_and_rows_agree_on_the_same_name(one, other):
    first, second = rows.tokenise([one, other])[:, rows.KEY]
    assert (first == second) == (names.key(one) == names.key(other)) == ((one, other) in SAME)


@pytest.mark.parametrize(("title", "text"), [("Lincoln_(film)", "Lincoln"), ("北京_(市)", "北京")])
def test_a_base_has_no_qualifier(title, text):
    found = rows.tokenise([title, text])
    assert found[0, rows.BASE] == found[1, rows.KEY] != found[0, rows.KEY]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("москву", "москва", True),
        ("서울에", "서울", True),
        ("박도윤", "박도현", False),
        ("张伟", "张伟明", False),
        ("a3200", "a3201", False),
        ("johnson", "johnstone", False),
    ],
)
def test_endings(one, other, same):
    assert names.same_stem(one, other) == same


def test_sentences_end_at_full_stops_but_not_after_titles():
    found = words.read_words(["Dr. Quill left the U.S. today. Amazon.com rose! So", "Next"])
    assert found.words[:, words.SENTENCE].tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3]
    assert found.start.tolist() == [0, 10, 11]


@given(st.lists(st.text(max_size=40), max_size=5))
def test_a_names_row_does_not_depend_on_the_others(texts):
    alone = [rows.tokenise([text])[0].tolist() for text in texts]
    assert rows.tokenise(texts).tolist() == alone
