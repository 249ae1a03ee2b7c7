"""The work of `evaluate`: join predictions to gold labels, and score them."""
