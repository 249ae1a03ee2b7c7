import pandas as pd

from offenseval.model.explanation import Explanation, Share
from offenseval.report.mistakes import by_omission, find_mistakes


def test_shares_are_turned_towards_the_label_that_was_predicted():
    def explain(text):
        label = "OFF" if text == "ab" else "NOT"
        return Explanation(label, "OFF", 0.5, 0.0, 0.0, (Share(text, 0, 2, 0.7),))

    posts = pd.DataFrame({"id": list("123"), "text": ["ab", "cd", "ef"]})
    posts["label"] = ["NOT", "OFF", "OFF"]
    mistakes = find_mistakes(posts, ["OFF", "NOT", "OFF"], confidence=[1, 2, 3], explain=explain)
    assert mistakes["id"].tolist() == ["2", "1"]
    assert mistakes["shares"].tolist() == [((0, 2, -0.7),), ((0, 2, 0.7),)]


def test_omission_scores_a_long_post_in_a_bounded_number_of_parts():
    asked = []

    def decide(texts):
        asked.extend(texts)
        return [[0, text.count("x"), 0] for text in texts]

    mistake = pd.DataFrame({"text": ["x " * 5000], "predicted": ["IND"]})
    spans = by_omission(decide, ["GRP", "IND", "OTH"], mistake)[0]
    assert len(asked) <= 61
    assert sum(span.share for span in spans) == 5000
