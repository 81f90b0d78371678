"""Calls between the product's files point one way, as their object files show."""

import graphlib
import json
import re
import subprocess
import unittest
from pathlib import Path

from support import PROGRAM


def calls_between(libraries):
    """Maps each object file to those whose functions it calls."""
    listing = subprocess.run(["nm", "-A", "-g", *libraries], capture_output=True, text=True, check=True)
    symbols = [(line.rpartition(":")[0], *line.split()[-2:]) for line in listing.stdout.splitlines()]
    homes = {name: file for file, kind, name in symbols if kind == "T"}
    twice = {name for file, kind, name in symbols if kind == "T" and homes[name] != file}
    assert not twice, f"defined twice: {twice}"
    calls = {}
    for file, kind, name in symbols:
        if kind == "U" and name in homes:
            calls.setdefault(file, set()).add(homes[name])
    return calls


class Layers(unittest.TestCase):
    def test_no_files_call_each_other_in_a_circle(self):
        commands = json.loads((Path(PROGRAM).parent / "compile_commands.json").read_text())
        outputs = {re.search(r" -o (\S+)", one["command"])[1]: one["directory"] for one in commands}
        objects = [
            Path(folder, output)
            for output, folder in outputs.items()
            if re.search(r"\bhb_\w+\.dir/", output) and not re.search("fuzz|fake|test", output)
        ]
        calls = calls_between(objects)
        self.assertGreater(len(calls), 100)
        graphlib.TopologicalSorter(calls).prepare()
