"""Read an answer, with its words, labels, units and several parts, into a tree."""
