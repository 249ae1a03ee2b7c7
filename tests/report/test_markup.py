import html
import re
import string

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from offenseval.report.markup import columns, to_markdown

PIECES = [*string.punctuation, "a", " ", "\n", "<b>", "&amp;", "[x](y)", "![", "**", "~~", "\\|"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("<script>alert(1)</script> | `code` | www.example.com")
def test_a_markdown_renderer_shows_any_post_as_it_was_written(post):
    table = to_markdown(pd.DataFrame({"text": [post], "label": ["OFF"]}))
    page = MarkdownIt().enable(["table", "strikethrough"]).render(table)
    cell, label = (cell.replace("<br>", "\n") for cell in re.findall("<td>(.*?)</td>", page))
    assert "<" not in cell and label == "OFF"
    assert html.unescape(cell).strip() == post.strip()


def test_numbers_are_rounded_alike_down_a_column():
    frame = pd.DataFrame(
        {
            "threshold": [0.4, 0.41],
            "difference": [np.nan, -0.01234],
            "count": [12000, 3],
            "id": [12000, 3],
            "p": [0.00001, 0.0456],
        }
    )
    assert [column.cells for column in columns(frame)] == [
        ["0.40", "0.41"],
        ["", "−0.012"],
        ["12,000", "3"],
        ["12000", "3"],
        ["<0.001", "0.046"],
    ]
