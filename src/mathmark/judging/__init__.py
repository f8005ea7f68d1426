"""What is asked of judges and other models that mark or label, and how their replies are read."""
