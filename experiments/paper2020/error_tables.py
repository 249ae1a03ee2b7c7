"""Tables 3 and 4 of Fromknecht and Palmer (2020). They hold real posts, which may offend."""

import pandas as pd
from common import arguments

from offenseval import errors
from offenseval.report.terminal import show

if __name__ == "__main__":
    data = arguments(__doc__).data
    for task, group in (("A", "dependency"), ("B", "entities")):
        table = errors.run(task, group=group, data=data)
        show(table, title=table.attrs["title"], caption="\n".join(table.attrs["notes"]))
        strongest = (
            table["features"].str.split(" +", regex=False).str[0].rename("strongest feature")
        )
        counts = pd.crosstab(strongest, table["change"])
        order = counts.sum(axis=1).sort_values(ascending=False, kind="stable").index
        show(counts.loc[order].reset_index())
