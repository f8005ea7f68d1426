"""Prefect flows, which wire the stages together. Importing this package does not import Prefect."""
