"""Label posts, and measure how far several sets of labels agree."""
