"""Tables in and out, tasks and labels, the official data sets and the sample."""
