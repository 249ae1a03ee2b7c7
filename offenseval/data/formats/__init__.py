"""One module a file format, and what the formats share. `tables` and `output` choose among them."""
