"""A MkDocs hook: the reference gets a page of keys, and one for each module with an `__all__`."""

import ast
import html
import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from battleship.cli import COMMANDS
from battleship.compose.help import heading, keys, options

ROOT = Path(__file__).resolve().parents[1]


def public_modules() -> Iterator[tuple[str, list[str]]]:
    """Each one's name and its `__all__`, read without importing it."""
    for folder, _, names in os.walk(ROOT / "battleship", followlinks=True):
        for file in (Path(folder, name) for name in names if name.endswith(".py")):
            if found := re.search(r"^__all__ = (\[.*?\])", file.read_text("utf-8"), re.M | re.S):
                module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
                yield module.removesuffix(".__init__"), ast.literal_eval(found[1])


def _prose(text: str) -> str:
    """A comment as Markdown, in which only its `code` is markup."""
    pieces = text.split("`")
    pieces[::2] = [re.sub(r"([*_|\[\]])", r"\\\1", html.escape(piece)) for piece in pieces[::2]]
    return "`".join(pieces)


def _section(title: str, config: str, group: str = "") -> list[str]:
    about, _, examples = "\n".join(heading(config)).partition("Examples:")
    shared = {key.name: key.meaning for key in keys("agent/ppo")}
    table = ["| Key | Default | Meaning |", "|---|---|---|"]
    for name, default, meaning in keys(config):
        if name.rpartition(".")[2] == "name":
            continue
        if group and name == "steps":
            meaning = "shots over all envs"
        elif group and "." not in name:
            name = f"{group}.{name}"
        table.append(f"| `{name}` | `{default}` | {_prose(meaning or shared.get(name, ''))} |")
    blocks = [f"## {title}", _prose(about), "\n".join(table)]
    return [*blocks, f"```sh{textwrap.dedent(examples)}\n```"] if examples else blocks


def page_of_keys() -> str:
    """Each command's keys, and those of training's groups, from the comments in configs/."""
    blocks = ["# Commands and their keys"]
    for command in COMMANDS:
        blocks += _section(command, command)
    chosen = {"agent": options("agent"), "network": options("network")}
    for group, names in (chosen | {"reward": ["hits"], "env": ["contest"]}).items():
        for name in names:
            blocks += _section(f"{group}={name}", f"{group}/{name}", group)
    return "\n\n".join(blocks)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    [section] = [part["Reference"] for part in config.nav or () if "Reference" in part]
    files.append(File.generated(config, "reference/keys.md", content=page_of_keys()))
    section.append({"Commands and their keys": "reference/keys.md"})
    for module, names in sorted(public_modules()):
        page = f"reference/{module}.md"
        entries = [f"::: {module}.{name}" for name in names]
        files.append(File.generated(config, page, content="\n\n".join([f"# {module}", *entries])))
        section.append({module: page})
    return files
