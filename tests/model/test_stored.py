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
    """experiments/kept_scores.py chose posts whose logits move with each price in the tokeniser."""
    kept = json.loads((FORMATS / "scores.json").read_text(encoding="utf-8"))
    model = offenseval.load(path)
    found = np.hstack([model.logits(list(kept), [name])[name] for name in model.head_names])
    np.testing.assert_allclose(found, [row[path.stem] for row in kept.values()], atol=1e-4)


def test_format_1_keeps_every_weight_on_its_way_to_format_2(tmp_path):
    offenseval.load(KEPT).save(tmp_path / "new")
    model = offenseval.load(tmp_path / "new")
    table, group = model.scorers
    with np.load(KEPT) as old:
        for name in ("word_scores", "pairs", "pair_scores", "ngram_scores"):
            np.testing.assert_array_equal(getattr(table, name), old[name])
        assert table.ngram_lines == old["ngrams"].tobytes().decode()
        np.testing.assert_array_equal(table.terms, old["terms"][1:])
        assert model.decision_function([""]) == pytest.approx(old["terms"][0])
        assert model.threshold == pytest.approx(1 / (1 + np.exp(-old["offsets"][0])))
        np.testing.assert_array_equal(group.coef, old["coef/0"])
        for name in ("scale", "units"):
            np.testing.assert_array_equal(group.arrays[name], old[f"groups/0/{name}"])


def rewritten(tmp_path, name, change, path=KEPT):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "m", "w") as copy:
        for member in source.namelist():
            data = source.read(member)
            if member == name == "model.json":
                header = json.loads(data)
                data = json.dumps(header | (change(header) if callable(change) else change))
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


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("scorers", {"start": 1}),
        ("scorers", {"start": -1}),
        ("heads", {"start": 1}),
        ("heads", {"name": "target"}),
        ("heads", {"bias": [0, 0]}),
        ("heads", {"condition": ["target", "IND"]}),
    ],
)
def test_columns_and_heads_that_do_not_fit_together_are_refused(tmp_path, part, change):
    def changed(header):
        return {part: [header[part][0] | change, *header[part][1:]]}

    with pytest.raises(InputError, match="damaged"):
        offenseval.load(rewritten(tmp_path, "model.json", changed, FORMATS / "2.model"))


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
