"""One module a stage, as Prefect tasks, and what the stages share."""
