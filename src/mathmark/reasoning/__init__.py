"""The step checker. The manual shows `mathmark.reasoning.steps`, so it lives under that name."""
