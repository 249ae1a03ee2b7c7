"""The studies of Fromknecht and Palmer (2020): sweeps, ablations, errors and submissions."""
