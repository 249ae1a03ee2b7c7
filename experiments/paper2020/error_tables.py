"""Tables 3 and 4 of Fromknecht and Palmer (2020). They hold real posts, which may offend."""

from common import arguments

from offenseval import errors
from offenseval.report.terminal import show

if __name__ == "__main__":
    data = arguments(__doc__).data
    for task, group in (("A", "dependency"), ("B", "entities")):
        for paper in (True, False):
            table = errors.run(task, group=group, data=data, paper=paper)
            title = table.attrs["title"] + ", with --paper" * paper
            show(table, title=title, caption="\n".join(table.attrs["notes"]))
