"""Everything that changes the store: the steps of a mail, label sync and case actions."""
