"""Decide whether two answers say the same thing. `texts.answers_match` is the way in."""
