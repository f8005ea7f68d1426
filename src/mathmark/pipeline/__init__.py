"""What the stages and commands do, free of Prefect: settings, planning, asking, marking and summing up."""
