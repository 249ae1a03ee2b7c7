"""The stored format, scoring, explanations and the shipped English model."""
