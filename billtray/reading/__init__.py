"""From the bytes of a document to its values, each with its evidence."""
