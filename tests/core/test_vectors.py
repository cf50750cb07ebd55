"""The packaged word vectors."""

import hashlib

import numpy as np
import pytest

from typelink.names import vectors
from typelink.names.words import read_words


def rows(text):
    return vectors.rows_of(read_words([text]).words)


def topics(*texts):
    words, start, _ = read_words(texts)
    return vectors.topics(vectors.rows_of(words), start)


@pytest.mark.parametrize(
    "words", ["pitcher baseball guitar", "river lake senator", "Bank insurance beetle"]
)
def test_words_of_one_topic_are_alike(words):
    word, near, far = topics(*words.split())
    assert word @ near > word @ far + 0.1


def test_a_topic_is_the_sum_of_distinct_words():
    once, twice, nothing = topics("river lake", "The lakes, a river and the RIVER.", "")
    total = vectors.table().vectors[rows("river lake")].sum(axis=0)
    assert once == pytest.approx(total / (np.linalg.norm(total) + 0.5))
    assert twice == pytest.approx(once)
    assert not nothing.any()


def test_names_have_no_vector_and_are_the_rarest_words():
    names = "Boston Obama Toyota Zelby Москва 1987"
    assert not topics(names).any()
    common, rare, *others = vectors.table().rarity[rows(f"city outboard {names}")]
    assert common < rare < min(others) == 1


def test_the_words_that_decide_are_quoted_as_written():
    found = vectors.nearer_words("😀 Café: the Pitcher's drummer", "baseball team", "rock band")
    assert found == ["Pitcher"]
    assert vectors.nearer_words("", "baseball team", "") == []
    assert vectors.nearer_words("pitcher", "baseball team", "baseball team") == []


def test_stored_models_keep_the_vectors_that_they_were_trained_with():
    assert hashlib.sha256(vectors.FILE.read_bytes()).hexdigest().startswith("0a5044daf2a8cc22")
