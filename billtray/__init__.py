"""The library that Billtray's jobs share."""
