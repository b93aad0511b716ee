"""Reads an invoice from words and their positions. `billtray.reading.rules` puts these parts together."""
