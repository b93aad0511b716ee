"""The billtray command. Commands import their work lazily, so that --help stays quick."""
