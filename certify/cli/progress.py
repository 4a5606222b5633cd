"""A progress bar on standard error."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the amount done and the total. A log gets a line per tenth."""
    console, tenths = Console(stderr=True), {0}
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(label)

        def advance(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total, refresh=True)
            if (
                not console.is_terminal
                and total >= 50
                and (tenth := 10 * done // total) not in tenths
            ):
                tenths.add(tenth)
                console.print(f"{label}: {done} of {total}")

        yield advance
