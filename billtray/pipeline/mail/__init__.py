"""Taking mail in, giving it its label, and what a person can do with it."""
