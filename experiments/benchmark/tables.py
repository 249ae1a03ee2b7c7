"""Each reader and writer, beside pandas with every column as strings.

The formats that pandas can also read with its Arrow engine get a second row.
"""

from functools import partial

import pandas as pd
from case import WORK, Case, posts

from offenseval.data.output import write_table
from offenseval.data.posts import read_posts
from offenseval_features.vectors.files import read_vector_file

SIZES = (1_000, 130_000)
XLSX_SIZES = (1_000, 20_000)
TEXT = {"dtype": str, "na_filter": False}

PANDAS = {
    "csv": (partial(pd.read_csv, **TEXT), partial(pd.DataFrame.to_csv, index=False)),
    "tsv": (partial(pd.read_table, **TEXT), partial(pd.DataFrame.to_csv, sep="\t", index=False)),
    "csv.gz": (partial(pd.read_csv, **TEXT), partial(pd.DataFrame.to_csv, index=False)),
    "json": (partial(pd.read_json, dtype=str), partial(pd.DataFrame.to_json, orient="records")),
    "jsonl": (
        partial(pd.read_json, dtype=str, lines=True),
        partial(pd.DataFrame.to_json, orient="records", lines=True),
    ),
    "parquet": (pd.read_parquet, partial(pd.DataFrame.to_parquet, index=False)),
    "xlsx": (partial(pd.read_excel, **TEXT), partial(pd.DataFrame.to_excel, index=False)),
}
ARROW_TEXT = {"engine": "pyarrow", "dtype": str, "keep_default_na": False}
PANDAS_ARROW = {
    "csv": partial(pd.read_csv, **ARROW_TEXT),
    "tsv": partial(pd.read_table, **ARROW_TEXT),
    "csv.gz": partial(pd.read_csv, **ARROW_TEXT),
    "jsonl": partial(pd.read_json, engine="pyarrow", lines=True),
}


def cases(data):
    def reading(form, size, plain=None):
        path = WORK / f"posts-{size}.{form}"
        if not path.exists():
            PANDAS[form][1](posts(data, size), path)
        return partial(read_posts, path), partial(plain or PANDAS[form][0], path)

    def writing(form, size):
        frame, path = posts(data, size), WORK / f"written.{form}"
        return partial(write_table, frame, path), partial(PANDAS[form][1], frame, path)

    def lines(size):
        path = WORK / f"posts-{size}.txt"
        path.write_text("\n".join(posts(data, size)["text"]), "utf-8")
        return partial(read_posts, path), lambda: pd.Series(path.read_text("utf-8").split("\n"))

    def vectors(_):
        from gensim.models import KeyedVectors

        path = data / "vectors" / "glove-twitter-25d.word2vec.txt"
        return partial(read_vector_file, path), partial(KeyedVectors.load_word2vec_format, path)

    for verb, make in (("read", reading), ("write", writing)):
        for form in PANDAS:
            sizes = XLSX_SIZES if form == "xlsx" else SIZES
            yield Case(f"{verb} {form}", partial(make, form), sizes, "pandas")
    for form, plain in PANDAS_ARROW.items():
        make = partial(reading, form, plain=plain)
        yield Case(f"read {form}, beside Arrow", make, SIZES, "pandas with its Arrow engine")
    yield Case("read plain lines", lines, SIZES, "str.split and pandas")
    yield Case("read word vectors", vectors, (16_849,), "gensim")
