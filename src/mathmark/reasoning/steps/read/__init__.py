"""The one reader of a solution: from its text to claims, each with a stance."""
