"""Feature groups for offensive-language models, with the tokeniser and vectors they share."""

import sys

from offenseval_features.full_install import MissingLibraryFinder

sys.meta_path.append(MissingLibraryFinder)
