"""`hetbench report`: what it gives away, what it replaces, and how it reads in a browser and in LaTeX."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from browser import CHROMIUM, Page
from support import PATIENCE, RELEASED_H200, Case, read_export

HOSTILE = r"\input{x} 50% a_b^c #1 $&~ <img src=x> [1] 日本 é"
SMALL = ["run", "--algo=kmeans", "--variant=single", "--reps=2"]


class Report(Case):
    def excerpt(self) -> Path:
        """Two of the reference's papers with a few figures, which take less time to draw than all."""
        export = read_export(RELEASED_H200)
        (run,) = export["runs"]
        run["tag"] = HOSTILE
        run["plan"]["papers"] = [p for p in run["plan"]["papers"] if p["name"] in ("lda", "spectral")]
        for paper in run["plan"]["papers"]:
            paper["figures"] = [f for f in paper["figures"] if f["id"] in ("columns", "single", "datasets")]
            paper["claims"][0]["says"] += HOSTILE
        return self.write("excerpt.json", json.dumps(export))

    def texts(self, folder: str) -> str:
        return "".join(path.read_text(errors="replace") for path in (self.folder / folder).iterdir())

    def test_folders_and_uuids_appear_only_on_request(self) -> None:
        self.environment["PATH"] = str(self.scratch)  # without gnuplot, a report is quick
        facts = {"/srv/hetbench", "c99f1f20-e29b", " on vm", "--budget 820"}
        for option, shown in [
            ("--identifiers", facts),
            ("--style=screen", {" on vm", "--budget 820"}),
            ("--anonymous", set()),
        ]:
            report = self.document("report", f"--run={RELEASED_H200}", "--out=out", option)
            text = self.texts("out")
            self.assertEqual({fact for fact in facts if fact in text}, shown)
            self.assertEqual(len(report["claims"]), 14)
        self.refused("either --anonymous", "report", "--out=out", "--anonymous", "--identifiers")
        self.refused("neither screen nor paper", "report", "--out=out", "--style=poster")

    def test_an_anonymous_export_has_the_measurements_and_nothing_personal(self) -> None:
        data = self.write("private/rows.csv", "".join(f"{i % 7}.5,{i % 3}.25\n" for i in range(40)))
        program = f"--program=mine=cat {data}"
        self.hetbench(*SMALL, f"--data={data}", "--param=k=2", "--out=out")
        self.assertNotIn(str(self.folder), self.texts("out"))
        self.hetbench("run", program, "--reps=2", f"--check=test -f {data}")
        plain = self.document("export")["runs"]
        host = plain[0]["hosts"][0]["hostname"]
        for form in "json", "csv", "gbench":
            text = self.hetbench("export", "--anonymous", f"--format={form}")[0]
            for secret in self.folder.name, "private", f'"{host}"', "--reps", "cat ", "test -f":
                self.assertNotIn(secret, text)
        self.write("anonymous.json", self.hetbench("export", "--anonymous")[0])
        for run in plain:
            self.write("one.json", self.hetbench("export", "--anonymous", "--run", run["run_id"])[0])
            self.assertEqual(
                self.document("compare", run["run_id"], "one.json")["geometric_mean"]["ratio"], 1
            )
        self.assertEqual(self.document("import", "anonymous.json", "--db=other.db")["cases_added"], 2)

    def test_an_edited_script_is_replaced_only_with_force(self) -> None:
        self.hetbench(*SMALL, "--data=iris", "--out=out")
        script = self.folder / "out/kmeans-iris-time.gp"
        mine = script.read_text().replace('"Time"', '"My heading"')
        script.write_text(mine)
        self.assertIn("kept your edits", self.hetbench("report", "--out=out")[1])
        self.assertIn("My heading", (self.folder / "out/index.html").read_text())
        self.hetbench(*SMALL, "--data=iris", "--out=out")
        self.assertEqual(script.read_text(), mine)
        self.hetbench("report", "--out=out", "--force")
        self.assertNotIn("My heading", self.texts("out"))

    def test_an_unwritable_folder_is_found_before_measuring(self) -> None:
        self.write("file", "")
        for command in [*SMALL, "--data=iris"], ["reproduce", "dirichlet"]:
            for out in "/proc/hetbench/out", "file/out":
                self.refused("--out", *command, f"--out={out}")
        self.assertFalse((self.folder / "hetbench.db").exists())

    @unittest.skipUnless(shutil.which("pdflatex"), "no pdflatex")
    def test_the_paper_style_compiles_and_fits_its_columns(self) -> None:
        self.hetbench("report", f"--run={self.excerpt()}", "--out=out", "--style=paper")
        out = self.folder / "out"
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "report"]
        done = subprocess.run(command, cwd=out, capture_output=True, timeout=PATIENCE, check=False)
        log = (out / "report.log").read_text(errors="replace")
        self.assertEqual(
            (done.returncode, re.findall(r"^!.*|Overfull.*|Float too large.*", log, re.M)), (0, [])
        )
        self.assertIn("spectral-datasets.pdf", log)
        self.assertIn(r"26.6$\times$", (out / "table-lda-verdicts.tex").read_text())
        self.assertNotIn("Speedup over one core", (out / "lda-single.svg").read_text())
        self.assertIn("Speedup over one core", (out / "figure-lda-single.tex").read_text())
        points = re.search(r"lda-single\.pdf, id=\d+, ([\d.]+)pt", log)
        self.assertAlmostEqual(float(points[1] if points else 0) / 72.27, 3.3, delta=0.05)

    @unittest.skipUnless(CHROMIUM, "no Chromium")
    def test_the_page_links_sorts_and_filters_by_itself(self) -> None:
        self.hetbench("report", f"--run={self.excerpt()}", "--out=out")
        alone = Path(shutil.move(self.folder / "out/index.html", self.folder / "alone.html"))
        page = Page(alone, self.folder / "profile")
        self.addCleanup(page.close)

        def each(selector: str, expression: str = "e.textContent.trim()") -> Any:
            return page.value(f"[...document.querySelectorAll({selector!r})].map(e => {expression})")

        tally = [" ".join(text.split()) for text in each(".tally div")]
        self.assertEqual(tally, ["3 reproduced with substitutes", "1 inconclusive"])
        self.assertLess(each("#figure-claims", "e.getBoundingClientRect().top")[0], 400)
        self.assertEqual(set(each("a", "!!document.getElementById(e.hash.slice(1))")), {True})
        self.assertEqual(each("#claim-lda-lda-single a"), ["lda-single"])
        self.assertEqual(each("img"), [])

        table = "#Results .cases:first-of-type"
        variants = f"{table} td:first-child"
        self.assertEqual(each(variants), ["single", "openmp, 16 threads", "cuda, tuned, 16 threads"])
        for fastest_first in True, False:
            each(f"{table} th:nth-child(3) button", "e.click()")
            self.assertEqual(each(variants)[0], "cuda, tuned, 16 threads" if fastest_first else "single")
        each("#Results input", "e.focus()")
        page.call("Input.insertText", text="TEXTBOOK lda")
        self.assertEqual(
            [text for text in each("#Results td:first-child", "e.offsetParent && e.textContent") if text],
            ["textbook"],
        )

        self.assertEqual(page.events_of("Log.entryAdded", "Runtime.exceptionThrown"), [])
        requests = [event["request"]["url"] for event in page.events_of("Network.requestWillBeSent")]
        self.assertEqual([url for url in requests if not url.startswith("data:")], [alone.as_uri()])
