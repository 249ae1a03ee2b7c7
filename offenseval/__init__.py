"""Find offensive language with linear models that people can inspect."""
