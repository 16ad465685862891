"""A MkDocs hook: each module that has an `__all__` gets a page of the reference."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).resolve().parents[1]


def public_modules() -> Iterator[tuple[str, list[str]]]:
    """Each one's name and its `__all__`, read without importing it."""
    for folder, _, names in os.walk(ROOT / "battleship", followlinks=True):
        for file in (Path(folder, name) for name in names if name.endswith(".py")):
            if found := re.search(r"^__all__ = (\[.*?\])", file.read_text("utf-8"), re.M | re.S):
                module = ".".join(file.relative_to(ROOT).with_suffix("").parts)
                yield module.removesuffix(".__init__"), ast.literal_eval(found[1])


def on_files(files: Files, config: MkDocsConfig) -> Files:
    [section] = [part["Reference"] for part in config.nav or () if "Reference" in part]
    for module, names in sorted(public_modules()):
        page = f"reference/{module}.md"
        entries = [f"::: {module}.{name}" for name in names]
        files.append(File.generated(config, page, content="\n\n".join([f"# {module}", *entries])))
        section.append({module: page})
    return files
