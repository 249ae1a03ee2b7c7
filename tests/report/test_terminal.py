import json
import sys

import pandas as pd
import pytest

from offenseval.report.terminal import show

FRAME = pd.DataFrame({"post": ["[red]hi[/] \x1b[2J\x9b"], "count": [1200], "f1": [0.12345]})


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_no_control_character_reaches_a_terminal(capsys, monkeypatch, form):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show(FRAME, form)
    out = capsys.readouterr().out
    assert "[red]hi[/]" in out
    assert "\x1b[2J" not in out
    assert "\x9b" not in out


def test_a_table_rounds_and_json_is_exact(capsys):
    show(FRAME)
    assert capsys.readouterr().out.split()[-2:] == ["1,200", "0.123"]
    show(FRAME, "json")
    assert json.loads(capsys.readouterr().out) == FRAME.to_dict("records")


def test_in_a_pipe_a_long_cell_widens_its_own_line_alone(capsys):
    show(pd.DataFrame({"id": ["a", "b"], "text": ["short", "long " * 200 + "end"]}))
    assert list(map(len, capsys.readouterr().out.splitlines())) == [9, 9, 10, 1_008, 0]
