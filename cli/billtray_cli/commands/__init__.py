"""One module a group of commands. Each has an `app`, and is found by being here."""
