"""The report's sections. Each is a function from a Source to a Section, which is left out if it has no rows."""
