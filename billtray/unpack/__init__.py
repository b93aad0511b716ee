"""From the bytes of a mail to the documents in it."""
