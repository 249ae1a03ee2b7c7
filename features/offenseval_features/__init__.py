"""Feature groups for offensive-language models, with the tokeniser and vectors they share."""

from offenseval_features.full_install import explain_missing_libraries

explain_missing_libraries()
