import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offenseval_features.exceptions import InputError
from offenseval_features.text import text_column
from offenseval_features.text.text_column import TextColumn

POSTS = [f"post {number}" if number % 5 else None for number in range(23)]
PLAIN = [post or "" for post in POSTS]
KINDS = {
    "list": lambda: POSTS,
    "generator": lambda: iter(POSTS),
    "objects": lambda: pd.Series(POSTS, range(40, 17, -1), object),
    "arrow": lambda: pd.concat([pd.Series(POSTS[:9], dtype="str"), pd.Series(POSTS[9:])]),
    "categories": lambda: pd.Series(POSTS, dtype="category"),
}


@given(kind=st.sampled_from(list(KINDS)), rows=st.sets(st.integers(0, 22)), place=st.slices(23))
def test_slices_are_those_of_a_list(kind, rows, place):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_column, "AT_ONCE", 4)
        column, rows = TextColumn(KINDS[kind]()), sorted(rows)
        assert column[place] == PLAIN[place]
        assert (list(column), column[-1]) == (PLAIN, PLAIN[-1])
        assert column.take(np.array(rows, int))[place] == [PLAIN[row] for row in rows][place]


@pytest.mark.parametrize("posts", ["one post", pd.DataFrame({"array": ["a"], "b": ["b"]})])
def test_what_is_not_one_column_is_refused(posts):
    with pytest.raises(InputError, match="Expected"):
        TextColumn(posts)
