"""The report's sections. Each is a function from a Source to a Section, or to None when it has no data."""
