"""Gmail, IMAP and Maildir behind one protocol."""
