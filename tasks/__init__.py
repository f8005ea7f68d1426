"""A Prefect task for each stage, in the order ingest, prepare, invoke, score, check_steps, judge and aggregate.

Each takes the open run, and gives a `Part` for each file that it published. The work itself is in `mathmark.stages`.
"""
