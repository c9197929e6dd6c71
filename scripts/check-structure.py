#!/usr/bin/env python3
"""Checks the shape of the source, as docs/architecture.md describes it."""
import collections
import graphlib
import pathlib
import re
import sys
from typing import Iterator

ROOT = pathlib.Path(__file__).resolve().parents[1]
MAY_INCLUDE: dict[str, list[str]] = {
    "base": [],
    "protos": ["base"],
    "probes": ["base"],
    "daemon": ["base", "probes", "protos"],
    "metrics": ["base", "protos"],
    "cli": ["base", "probes", "protos", "daemon", "metrics"],
}

Sources = dict[pathlib.Path, str]


def includes(text: str) -> list[pathlib.Path]:
    return [pathlib.Path(name) for name in re.findall(r'^#include "(.*)"', text, re.M)]


def wrong_folders(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        folder = path.parts[0]
        for header in includes(text):
            if header.parts[0] not in (folder, *MAY_INCLUDE[folder]):
                yield f"{path}: {folder}/ may not include {header}"


def circles(sources: Sources) -> Iterator[str]:
    """A header and the source file of its name count as one."""
    needs: dict[str, set[str]] = collections.defaultdict(set)
    for path, text in sources.items():
        module = str(path.with_suffix(""))
        needs[module] |= {str(header.with_suffix("")) for header in includes(text)} - {module}
    while True:
        try:
            graphlib.TopologicalSorter(needs).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "includes go in a circle: " + " -> ".join(circle)
            needs[circle[0]].remove(circle[1])


def tags_with_two_meanings(sources: Sources) -> Iterator[str]:
    places: dict[str, list[pathlib.Path]] = collections.defaultdict(list)
    for path, text in sources.items():
        for tag in re.findall(r"\b(?:struct|enum|union) (\w+) \{", text):
            places[tag].append(path)
    for tag, paths in places.items():
        if len(paths) > 1 and any(path.suffix == ".h" for path in paths):
            yield f"the tag {tag} is defined in " + " and ".join(map(str, paths))


def changes_of_environment(sources: Sources) -> Iterator[str]:
    """They crash a thread that is reading it."""
    for path, text in sources.items():
        for function in re.findall(r"\b(setenv|unsetenv|putenv|clearenv)\(", text):
            yield f"{path}: {function} is unsafe beside threads; see cli/environment.h"


def main() -> int:
    sources = {path.relative_to(ROOT): path.read_text()
               for folder in MAY_INCLUDE for path in sorted((ROOT / folder).rglob("*.[ch]"))}
    faults = [*wrong_folders(sources), *circles(sources), *tags_with_two_meanings(sources),
              *changes_of_environment(sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
