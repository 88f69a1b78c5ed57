"""Holds every #include to the table of folders in docs/architecture.md.

It also checks that public headers include only public ones, and that each can be reached.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def folders_in(cell: str) -> list[str]:
    return re.findall(r"`([\w/]+)/`", cell)


def read_table() -> dict[str, set[str]]:
    """For each folder, all that it may include. A row may name only those above it."""
    allowed: dict[str, set[str]] = {}
    for line in (ROOT / "docs" / "architecture.md").read_text().splitlines():
        cells = line.split("|")
        if len(cells) == 6 and (own := folders_in(cells[1])):
            reach = set(own).union(*(allowed[folder] for folder in folders_in(cells[3])))
            allowed.update(dict.fromkeys(own, reach))
    return allowed


def includes_of(path: Path) -> list[str]:
    """As paths from the root, whether they are written <weft/...> or in quotes."""
    text = (ROOT / path).read_text()
    beside = [(ROOT / path).parent / name for name in re.findall(r'^#include "(.+)"', text, re.M)]
    return re.findall(r"^#include <weft/(.+)>", text, re.M) + [
        str(header.resolve().relative_to(ROOT)) for header in beside
    ]


def faults_of_folders() -> Iterator[str]:
    allowed = read_table()

    def row_of(path: Path) -> str | None:
        return next((str(folder) for folder in path.parents if str(folder) in allowed), None)

    tops = {folder.split("/")[0] for folder in allowed}
    for source in sorted(file for top in tops for file in (ROOT / top).rglob("*.[ch]pp")):
        path = source.relative_to(ROOT)
        if (row := row_of(path)) is None:
            yield f"{path}: its folder is not in the table"
            continue
        for header in includes_of(path):
            if row_of(Path(header)) not in allowed[row]:
                yield f"{path}: {row}/ may not include {header}"


def faults_of_public_headers() -> Iterator[str]:
    """Each library's headers may include their own, and those of the libraries before it."""
    text = (ROOT / "cmake" / "headers.cmake").read_text()
    visible: set[str] = set()
    for library, words in re.findall(r"set\(weft_headers_(\w+)([^)]*)\)", text):
        own = set(words.split())
        visible |= own
        for header in sorted(own):
            for hidden in set(includes_of(Path(header))) - visible:
                yield f"{header}: {hidden} is not installed with weft::{library}"
        included = {name for header in own for name in includes_of(Path(header))}
        if library in ("core", "weft"):
            for header in sorted(own - included - {f"{library}.hpp", "eigen.hpp"}):
                yield f"{header} is public, but <weft/{library}.hpp> does not lead to it"


if __name__ == "__main__":
    faults = [*faults_of_folders(), *faults_of_public_headers()]
    sys.exit("\n".join(faults) or 0)
