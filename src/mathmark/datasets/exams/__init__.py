"""From the reading of a paper to its problems."""
