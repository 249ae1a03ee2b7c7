import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import offenseval
from offenseval import InputError
from offenseval.model import stored

FORMATS = Path(__file__).with_name("formats")
KEPT = FORMATS / "1.model"


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.model")), ids=lambda path: path.stem)
def test_a_model_of_each_released_format_keeps_its_scores(path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    found = offenseval.load(path).predict_proba(list(expected))
    np.testing.assert_allclose(found, list(expected.values()), atol=1e-5)


def rewritten(tmp_path, name, change):
    with zipfile.ZipFile(KEPT) as source, zipfile.ZipFile(tmp_path / "m", "w") as copy:
        for member in source.namelist():
            data = source.read(member)
            if member == name == "model.json":
                data = json.dumps(json.loads(data) | change)
            elif member == name:
                array, buffer = np.load(io.BytesIO(data)), io.BytesIO()
                np.save(buffer, change(array))
                data = buffer.getvalue()
            copy.writestr(member, data)
    return tmp_path / "m"


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model.json", {"version": 3}, "format 3.*Upgrade"),
        ("model.json", {"groups": [{"name": "os:getcwd", "parameters": {}}]}, "no installed"),
        ("model.json", {"labels": ["a", "b", "c"]}, "damaged"),
        ("word_scores.npy", lambda array: array[1:], "damaged"),
        ("word_scores.npy", lambda array: array.astype(object), "damaged"),
        ("terms.npy", lambda array: array * np.nan, "damaged"),
        ("pairs.npy", lambda array: array + 10**6, "damaged"),
        ("characters.npy", lambda array: array[:100], "damaged"),
        ("costs.npy", lambda array: array[1:], "damaged"),
    ],
)
def test_a_wrong_member_gets_a_clear_message(tmp_path, member, change, message):
    with pytest.raises(InputError, match=message):
        offenseval.load(rewritten(tmp_path, member, change))


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_damage_anywhere_is_refused_or_changes_nothing(tmp_path_factory, place, cut):
    data, path = bytearray(KEPT.read_bytes()), tmp_path_factory.getbasetemp() / "damaged.model"
    at = int(place * len(data))
    data[at] ^= 0x55
    path.write_bytes(data[:at] if cut else data)
    try:
        model = offenseval.load(path)
    except InputError:
        return
    posts = ["you idiot", "lovely zzyzx"]
    np.testing.assert_array_equal(
        model.predict_proba(posts), offenseval.load(KEPT).predict_proba(posts)
    )


def test_a_model_past_the_size_limit_is_refused_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(stored, "MAX_UNPACKED", 1_000)
    with pytest.raises(InputError, match="limit"):
        offenseval.load(KEPT)


def test_the_same_seed_gives_the_same_bytes(tmp_path):
    posts = [f"number {n} is for {who}" for n in range(9) for who in ("you", "them")]
    for name in "ab":
        model = offenseval.OffenseClassifier(["words", "chars"], "en").fit(posts, [0, 1] * 9)
        model.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
