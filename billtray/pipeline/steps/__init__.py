"""The steps of a mail, and their runner."""
