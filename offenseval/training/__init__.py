"""From labelled posts to a stored model: the recipe, its tuning, calibration and folding."""
