"""Train the composer of the default vectors, and store it in the package.

Run this after a change to how the snapping composer is built or trained.
"""

import numpy as np

from offenseval_features.composer.known import KEY_STEPS, SHIPPED, KnownWords


def save(arrays):
    """Halve the weights' precision and round the keys, which halves the file."""
    weights = {name: own.astype(np.float16) for name, own in arrays.items() if "." in name}
    keys = np.round(arrays["keys"].astype(np.float32) * KEY_STEPS).astype(np.int8)
    np.savez_compressed(SHIPPED, **{**arrays, **weights, "keys": keys})


if __name__ == "__main__":
    save(KnownWords().train().export())
