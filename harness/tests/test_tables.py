"""scripts/tables.py: the manual's figures are those of the shipped references."""

import shutil
import subprocess
import sys
from pathlib import Path

from support import PATIENCE, PROGRAM, Case

ROOT = Path(__file__).resolve().parents[2]


def stale_pages(root):
    command = [sys.executable, root / "scripts/tables.py", PROGRAM, "--check"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    return result.returncode, result.stdout.split()


class Tables(Case):
    def test_the_manual_is_up_to_date(self):
        self.assertEqual(stale_pages(ROOT), (0, []))

    def test_an_edited_table_is_found(self):
        shutil.copytree(ROOT / "scripts", self.folder / "scripts")
        readme = (ROOT / "README.md").read_text(encoding="utf-8")
        self.write("README.md", readme.replace("| not testable here |", "| reproduced |", 1))
        self.assertEqual(stale_pages(self.folder), (1, ["README.md"]))
