"""Lines, tables and progress bars. Users' text is never read as markup or as terminal codes."""

import html
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from time import perf_counter

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

Progress = Callable[[str, int, int], None]  # what is in hand, how much is done, how much in all

_form = ContextVar("form", default="screen")  # or, while captured, "text" or "html"


def _plain(text: str) -> str:
    """Escape what a terminal would obey, and what its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    if not "±".encode(encoding, "ignore"):
        text = text.replace("±", "+-")
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def say(line: str) -> None:
    """Print one line that may hold users' text."""
    if _form.get() == "html":
        print(f"<p>{html.escape(line)}</p>")
    else:
        print(_plain(line), flush=True)


def _html_row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


@contextmanager
def captured(as_html: bool = False) -> Iterator[io.StringIO]:
    """Collect what is printed, with lines and tables as text or as HTML."""
    token = _form.set("html" if as_html else "text")
    try:
        with redirect_stdout(io.StringIO()) as text:
            yield text
    finally:
        _form.reset(token)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> None:
    """Print a table whose first `names` columns are names. Only those are ever folded."""
    if _form.get() == "html":
        print("<table>", _html_row(headers, "th"), *(_html_row(r, "td") for r in rows), "</table>")
        return
    lines = [[Text(_plain(cell)) for cell in row] for row in (headers, *rows)]
    widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
    console = Console(
        force_jupyter=False, force_terminal=None if _form.get() == "screen" else False
    )
    roomy = sum(widths) + 2 * len(widths)
    tight = sum(min(width, 12) for width in widths[:names]) + sum(widths[names:]) + len(widths)
    # Below `tight` rich would cut figures short, whereas a line that wraps loses nothing.
    console.width = max(console.width, tight) if console.is_terminal else roomy
    gap = int(console.width >= roomy)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, gap))
    for header in lines[0][:names]:
        table.add_column(header, overflow="fold")
    for header in lines[0][names:]:
        table.add_column(header, justify="right", no_wrap=True)
    for line in lines[1:]:
        table.add_row(*line)
    console.print(table)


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
            task, description=f"{_plain(name)} {done:,}/{total:,}", completed=done, total=total
        )
