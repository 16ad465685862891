"""Lines and progress bars. Users' text is never read as markup or as terminal codes."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar

from battleship.support.tables import printable

Progress = Callable[[str, int, int], None]  # what is in hand, how much is done, how much in all


def say(line: str) -> None:
    """Print one line that may hold users' text."""
    print(printable(line), flush=True)


def is_live() -> bool:
    """Whether a progress bar can be seen."""
    console = Console(stderr=True)
    return console.is_terminal or console.is_jupyter


@contextmanager
def _notebook_bar() -> Iterator[Progress]:
    """Rich's own would need ipywidgets."""
    from IPython.display import HTML, DisplayHandle

    handle, shown = DisplayHandle(), 0.0

    def update(name: str, done: int, total: int) -> None:
        nonlocal shown
        if perf_counter() > shown + 0.25:
            show, shown = handle.update if shown else handle.display, perf_counter()
            bar = f'<progress value="{done}" max="{total}"></progress>'
            show(HTML(f"{bar} {html.escape(name)} {done:,}/{total:,}"))

    try:
        yield update
    finally:
        if shown:
            handle.update(HTML(""))


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    """A bar in a notebook, or on stderr if that is a terminal."""
    console = Console(stderr=True)
    if shown and console.is_jupyter:
        with _notebook_bar() as update:
            yield update
        return
    if not (shown and console.is_terminal):  # up to rich 14.2, a disabled bar prints a blank line
        yield lambda name, done, total: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    with Bar(*columns, console=console, transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda name, done, total: bar.update(
            task, description=f"{printable(name)} {done:,}/{total:,}", completed=done, total=total
        )
