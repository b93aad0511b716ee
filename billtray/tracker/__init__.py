"""Posting to the user's books, and asking what is in them."""
