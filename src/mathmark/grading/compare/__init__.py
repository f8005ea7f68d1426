"""Compare an answer with a reference, by tables of named rules. `tables.py` lists them in the order they apply."""
