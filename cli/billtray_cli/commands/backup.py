"""backup and restore. Both mean the real store, also while a dry run keeps one of its own."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A new file, or an earlier backup to replace.")]) -> None:
    """Save the whole store to one file. Safe while Billtray runs."""
    from contextlib import closing

    from billtray.config import load_config
    from billtray.store.backup import write
    from billtray.store.schema import open_as_it_is
    from billtray.wiring import store_url

    config = load_config()
    with closing(open_as_it_is(config.state_dir, store_url(config))) as store:
        write(store, file)
    print(f"Saved the store to {file} ({file.stat().st_size / 1000:,.0f} kB).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that billtray backup made.")],
    force: Annotated[bool, typer.Option("--force", help="Replace a store that holds data. A copy is kept.")] = False,
) -> None:
    """Put a backup in the store's place. Stop Billtray first."""
    from billtray.clock import show_time
    from billtray.config import load_config
    from billtray.pipeline.books.restored import can_tell
    from billtray.store.restore import restore
    from billtray.wiring import store_url

    config = load_config()
    restored = restore(file, config.state_dir, store_url(config), force=force)
    print(f"Restored the store as of {show_time(restored.made_at, config.timezone)}.")
    if restored.replaced:
        print(f"The store that it replaced is kept in {restored.replaced}.")
    if not restored.knows_what_was_sent and not all(can_tell(config, books) for books in config.books):
        print("Nothing shows what was posted since, so each invoice dated up to today will wait for a person to check.")
    print("Start Billtray. It reads later mail again, and sends nothing that the tracker may have already.")
