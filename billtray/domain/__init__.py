"""Pure rules and records. Nothing here reads a file, a socket or the clock."""
