"""Parquet tables, which are the truth, and the DuckDB views over them."""
