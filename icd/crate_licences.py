"""Prints the licence of each crate that is linked into the driver, given the output of `cargo metadata`."""

import json
import sys
from pathlib import Path

metadata = json.load(sys.stdin)
packages = {package["id"]: package for package in metadata["packages"]}
nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}

linked: set[str] = set()
pending = [metadata["resolve"]["root"]]
while pending:
    for dependency in nodes[pending.pop()]["deps"]:
        is_normal = any(use["kind"] is None for use in dependency["dep_kinds"])
        is_macro = "proc-macro" in packages[dependency["pkg"]]["targets"][0]["kind"]
        if is_normal and not is_macro and dependency["pkg"] not in linked:
            linked.add(dependency["pkg"])
            pending.append(dependency["pkg"])

for package in sorted((packages[name] for name in linked), key=lambda package: package["name"]):
    print(f"==== {package['name']} {package['version']}: {package['license']}")
    print(*package["authors"], package["repository"] or "", "", sep="\n")
    for path in sorted(Path(package["manifest_path"]).parent.iterdir()):
        if path.is_file() and path.name.upper().startswith(("LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE")):
            print(path.read_text(errors="replace"))
