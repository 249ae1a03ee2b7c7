"""The one normaliser and tokeniser. It imports numpy alone, and numba once there is much text."""
