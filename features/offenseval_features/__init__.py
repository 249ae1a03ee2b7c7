"""Feature groups for offensive-language models, with the tokeniser and vectors they share."""
