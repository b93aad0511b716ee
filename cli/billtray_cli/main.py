"""The entry point: gathers the commands and turns known failures into one clear message."""

import argparse
import importlib
import os
import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from billtray.domain.errors import BilltrayError
from billtray_cli import commands

app = typer.Typer(
    help="Takes vendor invoices out of a mailbox and into the books.",
    no_args_is_help=True,
    rich_markup_mode=None,  # importing Rich would double the time that --help takes
    pretty_exceptions_enable=False,  # its tracebacks show local variables, and those hold secrets
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"billtray {version('billtray')}")
        raise typer.Exit


@app.callback()
def _options(
    config: Annotated[
        Path | None, typer.Option(help="The config file. Default: $BILLTRAY_CONFIG, or /etc/billtray/config.toml.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    if config:
        os.environ["BILLTRAY_CONFIG"] = str(config)


def _config_first(arguments: list[str]) -> list[str]:
    """Let --config stand before or after the command."""
    parser = argparse.ArgumentParser(prog="billtray", add_help=False, allow_abbrev=False)
    parser.add_argument("--config")
    found, rest = parser.parse_known_args(arguments)
    return ["--config", found.config, *rest] if found.config else rest


def main() -> None:
    try:
        app(_config_first(sys.argv[1:]), prog_name="billtray")
    except BilltrayError as error:
        sys.exit(str(error))
