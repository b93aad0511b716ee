"""Noticing what waits or is down, and telling people."""
