"""Stall checks and alerts."""
