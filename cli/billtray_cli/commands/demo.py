"""demo"""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    files: Annotated[Path | None, typer.Option(help="A folder of your own invoices, instead of made-up ones.")] = None,
    folder: Annotated[Path, typer.Option(help="Where the demo keeps its mailbox and store.")] = Path(".demo"),
) -> None:
    """Run the real pipeline over a mailbox of its own, with no account, server or model."""
    from billtray_cli.demo import run_demo

    run_demo(folder, files)
