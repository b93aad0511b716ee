"""A progress bar, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def mails_left_bar() -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of mails that are left. More may arrive while it runs."""
    if not sys.stderr.isatty():
        yield lambda left: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Mails", total=None)

        def show(left: int) -> None:
            total = max(bar.tasks[0].total or 0, bar.tasks[0].completed + left)
            bar.update(task, total=total or None, completed=total - left)

        yield show
