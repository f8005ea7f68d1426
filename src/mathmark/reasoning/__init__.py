"""Scoring of the working: the step checker, and what is asked of judges and other models."""
