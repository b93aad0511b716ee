"""The web page on which exceptions are settled."""
