"""Posting to the books, and auditing them."""
