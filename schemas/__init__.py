"""A Pandera model for every table, and the SQL views over them."""
