import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import LinearSVC

from offenseval.svm import building
from offenseval.svm.design import Design, fit_groups
from offenseval.svm.extraction import FeatureChunk
from offenseval.svm.solver import Solver
from offenseval_features.exceptions import InputError
from offenseval_features.groups import make_group


def design_of(**blocks):
    widths = {name: block.shape[1] for name, block in blocks.items()}
    size = next(iter(blocks.values())).shape[0]
    return Design(widths, {}, {}, [FeatureChunk(size, {}, blocks)])


def objective(matrix, labels, classes, coef, intercept, C, weights=1):
    targets = classes[1:] if len(classes) == 2 else classes
    signs = np.where(labels[:, None] == targets, 1, -1)
    slack = np.maximum(0, 1 - signs * (matrix @ coef + intercept))
    return ((coef**2).sum() + (intercept**2).sum()) / 2 + C * (weights * (slack**2).sum(1)).sum()


def assert_matches_linear_svc(design, fit, labels, C=1.0, weights=None):
    matrix = design.matrix(list(fit.coef)).astype(float)
    reference = LinearSVC(C=C, dual=False, tol=1e-8, max_iter=10_000).fit(matrix, labels, weights)
    rest = (C, 1 if weights is None else weights)
    coef = np.vstack(list(fit.coef.values()))
    ours = objective(matrix, labels, fit.classes, coef, fit.intercept, *rest)
    theirs = objective(matrix, labels, fit.classes, reference.coef_.T, reference.intercept_, *rest)
    assert ours <= theirs * (1 + 1e-5)
    assert np.mean(fit.predict(design) == reference.predict(matrix)) >= 0.995


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10_000),
    classes=st.integers(2, 4),
    C=st.sampled_from([0.01, 1.0, 10.0]),
    wide=st.booleans(),
    spread=st.sampled_from([1, 30]),
)
def test_any_problem_reaches_linear_svcs_objective(seed, classes, C, wide, spread):
    rng = np.random.default_rng(seed)
    dense = (rng.normal(size=(300, 8)) * rng.uniform(0.1, spread, 8)).astype(np.float32)
    other = sparse.random(300, 3000 if wide else 20, 0.01, "csr", np.float32, rng)
    labels = (dense[:, :classes] + rng.normal(size=(300, classes)) * spread / 2).argmax(1)
    weights = rng.choice([0, 0.5, 2], 300)
    design = design_of(dense=dense, other=other)
    fit = Solver(design).fit(labels, weights=weights, C=C)
    assert_matches_linear_svc(design, fit, labels, C, weights)


@pytest.fixture(scope="module")
def posts():
    from importlib.resources import files

    rows = (files("offenseval.data") / "sample/training.tsv").read_text().splitlines()[1:]
    return [row.split("\t")[1] for row in rows], np.array([row.split("\t")[2] for row in rows])


@pytest.fixture(scope="module")
def groups(posts):
    groups = {name: make_group(name) for name in ("lexical", "words", "chars")}
    fit_groups(groups, posts[0])
    return groups


def test_a_chain_of_warm_fits_matches_cold_ones(posts, groups):
    texts, labels = posts
    design = Design.build(groups, texts)
    solver = Solver(design)
    flipped = np.where(np.arange(len(labels)) % 9 == 0, "OFF", labels)
    for names, targets in [
        (None, labels),
        (["lexical", "words"], labels),
        (["words"], flipped),
        (["chars", "lexical"], flipped),
    ]:
        assert_matches_linear_svc(design, solver.fit(targets, groups=names), targets)


def test_the_design_holds_what_the_transformers_give(posts, groups):
    plain = sparse.hstack([sparse.csr_matrix(g.transform(posts[0])) for g in groups.values()])
    assert abs(Design.build(groups, posts[0]).matrix() - plain).max() < 1e-5


def test_a_fit_over_chunks_is_the_fit_in_one_piece(posts, groups, monkeypatch):
    texts, labels = posts
    whole = Design.build(groups, texts)
    monkeypatch.setattr(building, "CHUNK_POSTS", 70)
    chunked = Design.build(groups, texts)
    assert len(chunked.chunks) > 5
    scores = [Solver(design).fit(labels).decide(design) for design in (whole, chunked)]
    np.testing.assert_allclose(*scores, atol=1e-3)


def test_scales_act_as_multiplied_columns():
    rng = np.random.default_rng(0)
    block, scales = rng.normal(size=(200, 5)).astype(np.float32), rng.uniform(0.05, 3, 5)
    labels = block[:, 0] + rng.normal(size=200) > 0
    fit = Solver(design_of(x=block)).fit(labels, scales={"x": scales})
    reference = LinearSVC(dual=False, tol=1e-8).fit(block * scales, labels)
    np.testing.assert_allclose(fit.coef["x"][:, 0], reference.coef_[0] * scales, atol=1e-3)


def test_weights_that_leave_one_class_are_refused():
    design = design_of(x=np.eye(3, dtype=np.float32))
    with pytest.raises(InputError, match="two classes"):
        Solver(design).fit(["a", "a", "b"], weights=[1, 1, 0])
