"""Choose a study's training, development and test sets from the data given or fetched."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from offenseval.data import official
from offenseval.data.discretise import has_confidences
from offenseval.data.gold import read_labels, require_labels, with_gold, with_texts
from offenseval.data.official import Official
from offenseval.data.overlap import remove_held_out
from offenseval.data.posts import read_posts
from offenseval.data.tasks import get_task
from offenseval_features.exceptions import InputError

logger = logging.getLogger(__name__)

SAMPLE_FOLDER = Path(__file__).parent / "sample"
SAMPLE = "the bundled sample"
REAL_DATA = (
    "For real data, run `offenseval fetch olid development`, or give --data the folder of the "
    "official files (confidences come only with SOLID)."
)

Supervision = Literal["any", "confidences", "gold"]


@dataclass(frozen=True)
class PostSet:
    """Posts, what to call them, the files that they came from, and their language's code."""

    name: str
    posts: pd.DataFrame
    paths: tuple[Path, ...]
    language: str = "en"

    @property
    def is_sample(self) -> bool:
        return self.paths[0].parent == SAMPLE_FOLDER

    @property
    def is_official(self) -> bool:
        """Whether these are the training posts that the official held-out sets belong with."""
        names = [dataset.posts for dataset in (official.OLID, *official.SOLID.values())]
        return self.language == "en" and self.paths[0].name.lower().removesuffix(".gz") in names


@dataclass(frozen=True)
class Sources:
    """Where a study's posts come from.

    Parameters
    ----------
    data : a folder to search for the official files.
    train, dev : a file of training posts, and one of development posts with gold labels.
    sample, seed : train on so many posts, drawn with this seed.
    text_column, label_column : the columns of `train` and `dev`, if their names are unusual.
    """

    data: Path | str | None = None
    train: Path | str | None = None
    dev: Path | str | None = None
    sample: int | None = None
    seed: int = 0
    text_column: str | None = None
    label_column: str | None = None
    _given: dict[str, PostSet] = field(default_factory=dict, init=False, repr=False, compare=False)

    def training_file(self, task: str, needs: Supervision = "any") -> tuple[str, Path] | None:
        """Return the name and path of the real training data: `train`, else SOLID, else OLID."""
        task = get_task(task).name
        if self.train is not None:
            path = Path(self.train)
            for other, solid in official.SOLID.items():
                if other != task and path.name.removesuffix(".gz") == solid.posts:
                    raise InputError(
                        f"{path} holds task {other}'s confidences. Use --task {other}."
                    )
            return path.name, path
        choices = {"confidences": official.SOLID[task], "gold": official.OLID}
        for kind, choice in choices.items():
            if needs in ("any", kind) and (found := official.find(choice.posts, self.data)):
                return choice.title, found
        return None

    def training(
        self, task: str, needs: Supervision = "any", without: Iterable[pd.DataFrame] = ()
    ) -> PostSet:
        """Return the training set, or else the bundled sample, and note which it is.

        The posts of `without` are removed, and so are those of `dev`. SOLID and OLID also lose
        those of every official development and test set at hand, whichever task it serves.
        """
        name, path = self.training_file(task, needs) or self._sample(task, needs)
        posts = read_posts(
            path,
            task=task,
            text_column=self.text_column if self.train else None,
            label_column=self.label_column if self.train else None,
            labels="required",
            sample=self.sample,
            seed=self.seed,
        )
        if needs == "gold":
            require_labels(posts)
        if needs == "confidences" and not has_confidences(posts):
            raise InputError(
                f"{path} has gold labels but no confidences (columns average and std), so it has "
                "no threshold to find. Give a file like SOLID's."
            )
        drawn = f", drawn with seed {self.seed}" if len(posts) == self.sample else ""
        where = f" ({path})" if self.train is None and name != SAMPLE else ""
        logger.info(f"Task {task.upper()}: training on {name}{where}, {len(posts):,} posts{drawn}.")
        if name == SAMPLE:
            logger.info(f"The sample is small and model-written: it shows the method. {REAL_DATA}")
        found = PostSet(name, posts, (path,), self.language_of(posts))
        held_out = [*without, *self._held_out(task, found)]
        return replace(found, posts=remove_held_out(posts, held_out))

    def language_of(self, posts: pd.DataFrame) -> str:
        """Return the code of the training posts' language, which the studies' options work out."""
        return "en"

    def development(self, task: str, training: PostSet) -> PostSet | None:
        """Return `dev`, else the sample's own split, else the paper's set for SOLID and OLID.

        A `dev` of ids and labels alone takes its texts from the training file.
        """
        task = get_task(task).name
        if given := self._given_development(task, training.paths[0]):
            return given
        if training.is_sample:
            path = SAMPLE_FOLDER / "development.tsv"
            return PostSet("the sample's development split", read_posts(path, task=task), (path,))
        if task in official.DEVELOPMENT and training.is_official:
            return self.labelled(official.DEVELOPMENT[task], task)
        return None

    def olid_test(self, task: str) -> PostSet | None:
        """Return OLID's test set with its gold labels, if it is at hand."""
        return self.labelled(official.OLID_TEST[get_task(task).name], task)

    def test_2020(self, task: str) -> PostSet | None:
        """Return the English test set of 2020 with its gold labels, if it is at hand."""
        return self.labelled(official.TEST_2020[get_task(task).name], task)

    def labelled(self, dataset: Official, task: str) -> PostSet | None:
        """Return an official set with its labels, or None if one of its files is missing."""
        path = official.find(dataset.posts, self.data)
        if path is None:
            return None
        if dataset.gold is None:
            return PostSet(dataset.title, read_posts(path, task=task, labels="required"), (path,))
        gold = official.find(dataset.gold, self.data)
        if gold is None:
            return None
        posts = with_gold(read_posts(path, labels="ignored"), read_labels(gold, task=task))
        return PostSet(dataset.title, posts, (path, gold))

    def _sample(self, task: str, needs: Supervision) -> tuple[str, Path]:
        if self.data is not None:
            names = [official.SOLID[task.upper()].posts, official.OLID.posts]
            if not any(official.find(name, self.data) for name in names):
                raise InputError(
                    f"{self.data} holds neither {' nor '.join(names)}. Give --data the folder of "
                    "the official files, or name a file with --train."
                )
            lacks = "gold labels" if needs == "gold" else needs
            logger.info(f"The training data that was found has no {lacks}, so it is not used.")
        return SAMPLE, SAMPLE_FOLDER / "training.tsv"

    def _given_development(self, task: str, training: Path) -> PostSet | None:
        if self.dev is None:
            return None
        if task not in self._given:
            path = Path(self.dev)
            posts = read_posts(
                path,
                task=task,
                text_column=self.text_column,
                label_column=self.label_column,
                labels="required",
                texts="optional",
            )
            require_labels(posts)
            if "text" not in posts:
                posts = with_texts(posts, training)
            self._given[task] = PostSet(path.name, posts, (path,))
        return self._given[task]

    def _held_out(self, task: str, training: PostSet) -> list[pd.DataFrame]:
        given = self._given_development(get_task(task).name, training.paths[0])
        sets = [given.posts] if given else []
        if training.is_sample:
            return [*sets, read_posts(SAMPLE_FOLDER / "development.tsv", labels="ignored")]
        if not training.is_official:  # another file's ids would match theirs only by chance
            return sets
        for kind in (official.DEVELOPMENT, official.OLID_TEST, official.TEST_2020):
            for dataset in kind.values():
                path = official.find(dataset.posts, self.data)
                if path is not None and not path.samefile(training.paths[0]):
                    sets.append(read_posts(path, labels="ignored"))
        return sets
