"""The language model, asked only about what the rules left in doubt."""
