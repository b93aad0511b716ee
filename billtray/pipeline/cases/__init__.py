"""Filing documents into cases, checking them, and storing what people decide."""
