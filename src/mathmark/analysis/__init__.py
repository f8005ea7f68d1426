"""Statistics over stored results: accuracy, paired comparisons and test-time protocols."""
