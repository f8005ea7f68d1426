"""An exam paper, from its source to a reading: its questions, their marks, and what was not understood."""
