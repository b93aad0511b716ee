"""Fits the reader's weights to labelled documents. It is not installed; docs/reading.md describes the method."""
