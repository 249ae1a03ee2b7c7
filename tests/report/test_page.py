"""The page as headless Chromium shows it, with no network."""

import pandas as pd
import pytest

from offenseval.report.diagnostics import prediction_plots
from offenseval.report.folder import write_report
from offenseval.report.mistakes import MOST_SHOWN, by_omission, find_mistakes, with_shares

MARKUP = "</td></table></script><script>window.ran=1</script><img src=x onerror='window.ran=1'>"
POSTS = pd.DataFrame(
    [
        ("p1", "a lovely idiot idiot day", "NOT"),
        ("p2", "@USER هذا يوم جميل", "OFF"),
        ("p3", f"{MARKUP} {{{{ 7 * 7 }}}} &amp;", "OFF"),
        ("p4", "Café " + "w" * 500, "OFF"),
        ("p5", "rightly called lovely", "NOT"),
    ],
    columns=["id", "text", "label"],
)


def decide(texts):
    return [2 * text.count("idiot") - text.count("lovely") - 0.5 for text in texts]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    scores = pd.Series(decide(POSTS["text"]))
    predicted = scores.gt(0).map({True: "OFF", False: "NOT"})
    mistakes = find_mistakes(POSTS, predicted, confidence=scores.abs())
    return write_report(
        tmp_path_factory.mktemp("report"),
        MARKUP,
        tables={"wide": pd.DataFrame({f"{MARKUP}{n}": [MARKUP] for n in range(6)})},
        figures=prediction_plots(POSTS["label"], predicted, ["NOT", "OFF"], scores=scores),
        settings={MARKUP: MARKUP},
        notes=[MARKUP],
        mistakes=with_shares(mistakes, by_omission(decide, ["NOT", "OFF"], mistakes)),
    )


@pytest.fixture
def page(browser, report):
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())
    yield page
    page.close()


def test_a_raw_margin_is_not_called_a_confidence(page):
    headings = page.locator(".mistakes th").all_text_contents()
    assert headings == ["Post", "Gold", "Predicted", "Score", "Id"]


def visible_ids(page):
    return page.locator("tr:visible [data-name=id]").all_text_contents()


def test_the_page_needs_no_other_file_and_raises_no_error(page, report):
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.reload()
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert errors == []
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]


def test_markup_stays_text_wherever_it_is(page):
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    assert page.title() == page.text_content("h1") == page.text_content("dd") == MARKUP
    assert page.locator(".post").nth(2).text_content() == POSTS["text"][2]


def test_search_and_kind_narrow_the_mistakes(page):
    assert visible_ids(page) == ["p1", "p2", "p3", "p4"]
    for query, found in {"CAFE": ["p4"], "day lovely": ["p1"], "جميل": ["p2"], "(.*": []}.items():
        page.fill("#search", query)
        assert visible_ids(page) == found
    page.fill("#search", "")
    page.select_option("#kind", "OFF taken for NOT")
    assert visible_ids(page) == ["p2", "p3", "p4"]
    assert page.text_content("#count") == "3 of 4"


def test_words_are_shaded_by_the_size_and_sign_of_their_share(page):
    words = page.locator(".post span").evaluate_all(
        "spans => spans.map(s => [s.textContent, s.title, getComputedStyle(s).backgroundColor])"
    )
    assert words == [
        ["lovely", "-1.000", "rgba(60, 160, 225, 0.32)"],
        *[["idiot", "+2.000", "rgba(230, 140, 0, 0.8)"]] * 2,
    ]


def test_an_arabic_post_runs_right_to_left_although_a_handle_opens_it(page):
    directions = page.locator(".post").evaluate_all(
        "p => p.map(c => getComputedStyle(c).direction)"
    )
    assert directions == ["ltr", "rtl", "ltr", "ltr"]


@pytest.mark.parametrize("width", [320, 768])
def test_a_small_screen_needs_no_sideways_scrolling(page, width):
    page.set_viewport_size({"width": width, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.fill("#search", "idiot")
    assert visible_ids(page) == ["p1"]


def test_the_page_says_when_it_holds_only_the_first_mistakes(tmp_path):
    posts = pd.DataFrame({"id": range(MOST_SHOWN + 5), "text": "a", "label": "OFF"})
    mistakes = find_mistakes(posts, ["NOT"] * len(posts))
    assert "first 1,000 of 1,005" in write_report(tmp_path, "T", mistakes=mistakes).read_text()
    assert len(pd.read_csv(tmp_path / "mistakes.csv")) == 1005
