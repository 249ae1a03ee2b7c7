"""The ten methods of Mishra et al. (2018), and their comparison with LinearSVC recipes."""
