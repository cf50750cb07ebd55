import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from typelink.arrays import NONE
from typelink.batch.hash_table import HashTable

# Multiples of 2**60 all start at one place in the table.
KEYS = (
    st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3) | st.integers(-8, 7).map((2**60).__mul__)
)


@given(st.lists(st.lists(KEYS), max_size=6))
def test_a_table_agrees_with_a_dict_as_it_grows(batches):
    table, known, first = HashTable(), {}, 0
    for keys in batches:
        array = np.array(keys, np.int64)
        assert table.get(array).tolist() == [known.get(key, NONE) for key in keys]
        expected = [known.setdefault(key, at) for at, key in enumerate(keys, first)]
        assert table.number(array, first).tolist() == expected
        first += len(keys)
