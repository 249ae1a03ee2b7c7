"""Vectors for unseen words, composed from their characters (Mishra et al. 2018, section 4)."""
