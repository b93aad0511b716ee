"""Purchase orders from a file or a database."""
