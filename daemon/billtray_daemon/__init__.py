"""The poller and the worker lanes."""
