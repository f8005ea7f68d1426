"""Reading and evaluating mathematics: `tokens` -> `parser` -> `tree` -> `exact` or `numeric`."""
