"""Databases that must be refused, shared or, having been released, opened for ever."""

import json
import shutil
from pathlib import Path

from hosts import AS_ROOT, require_namespaces
from support import ENDLESS, PATIENCE, PROGRAM, Case

IRIS = ["--algo=kmeans", "--data=iris", "--variant=single", "--reps=1"]
RELEASED = Path(__file__).resolve().parent / "released"


class Databases(Case):
    def setUp(self):
        super().setUp()
        self.database = self.folder / "hetbench.db"

    def copy_released(self):
        shutil.copyfile(RELEASED / "version-1.db", self.database)

    def assert_refused_untouched(self, words, reading_too=True):
        before = self.database.read_bytes(), self.database.stat().st_mtime_ns
        writers = [["run", *IRIS], ["run", "--resume=latest"], ["import", RELEASED / "version-1.db"]]
        readers = [["list", "runs"], ["export"], ["import", self.database, "--db=none"]]
        for command in writers + readers * reading_too:
            with self.subTest(command):
                self.refused(words, *command)
                self.assertEqual((self.database.read_bytes(), self.database.stat().st_mtime_ns), before)
                self.assertEqual(list(self.folder.glob("hetbench.db*")), [self.database])

    def test_read_only(self):
        self.copy_released()
        self.database.chmod(0o444)
        self.assert_refused_untouched("read-only", reading_too=False)

    def test_corrupt(self):
        whole = (RELEASED / "version-1.db").read_bytes()
        for damaged in whole[: len(whole) // 2], whole[:-4096] + b"\xff" * 4096:
            self.database.write_bytes(damaged)
            self.assert_refused_untouched("corrupt")

    def test_foreign(self):
        self.query("CREATE TABLE runs (distance)")
        self.assert_refused_untouched("another program made it")

    def test_newer(self):
        self.copy_released()
        self.query("PRAGMA user_version = 1000")
        self.assert_refused_untouched("update hetbench")

    def test_four_runs_share_one_database_and_each_says_so(self):
        """A contender holds each run's first case until all four have begun."""
        wait = (
            'touch "begun-$$"; until [ "$(ls begun-* | wc -l)" = 4 ]; do sleep 0.05; done; echo unsupported'
        )
        peer = f"contender = peer=sh {self.write('wait.sh', wait)}\nvariant = peer"
        self.write(
            "four.ini", f"algo=kmeans\ndata=iris\nreps=3\n[a]\n{peer}\n[b]\nvariant=single\nparam=k=2,3,4"
        )
        for run in [self.start("run", "four.ini") for _ in range(4)]:
            table, errors = run.communicate(timeout=PATIENCE)
            self.assertEqual(run.returncode, 0, errors)
            self.assertIn("shared the machine", table)
        noted = (
            "SELECT sum(status = 'ok'), max(warnings LIKE '%shared the machine%') FROM cases GROUP BY run_id"
        )
        self.assertEqual(self.query(noted), [(3, 1)] * 4)
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])

    def test_a_run_that_keeps_no_database_is_a_neighbour_too(self):
        self.start("run", *ENDLESS, "--variant=single", "--db=none")
        self.busy_workers()
        self.assertIn("shared the machine", self.start("run", *IRIS).communicate(timeout=PATIENCE)[0])

    def test_a_run_that_is_alone_says_nothing(self):
        """A /proc of its own hides the other tests."""
        require_namespaces()
        self.program = [*AS_ROOT, "--pid", "--fork", "--mount-proc", PROGRAM]
        self.assertNotIn("shared the machine", self.hetbench("run", *IRIS, "--variant=openmp")[0])

    def assert_holds(self, found, expected, where="export"):
        """Later versions may add fields and widen intervals, and change nothing else."""
        if isinstance(expected, dict):
            for name, value in expected.items():
                self.assertIn(name, found, where)
                self.assert_holds(found[name], value, f"{where}.{name}")
        elif isinstance(expected, list):
            self.assertEqual(len(found), len(expected), where)
            for index, value in enumerate(expected):
                self.assert_holds(found[index], value, f"{where}[{index}]")
        elif where.endswith(("_low", "_high")) and expected is not None:
            self.assertTrue(found <= expected if where.endswith("_low") else found >= expected, where)
        else:
            self.assertEqual(None if found == [] else found, expected, where)

    def test_version_1_opens_whole(self):
        expected = json.loads((RELEASED / "version-1.json").read_text())
        self.copy_released()
        self.assert_holds(self.document("export"), expected)
        self.hetbench("report", "--out=report")
        self.assertEqual(self.database.read_bytes(), (RELEASED / "version-1.db").read_bytes())
        for name in "version-1.db", "version-1.json":
            self.hetbench("import", RELEASED / name, f"--db=from-{name}")
            self.assert_holds(self.document("export", f"--db=from-{name}"), expected)
        self.hetbench("run", *IRIS)
        self.assert_holds(self.document("export")["runs"][:-1], expected["runs"])

    def test_version_2_opens_whole(self):
        """It holds programs with metrics and tuning, and a score that is still pending."""
        expected = json.loads((RELEASED / "version-2.json").read_text())
        shutil.copyfile(RELEASED / "version-2.db", self.database)
        self.assert_holds(self.document("export"), expected)
        self.assertEqual(self.database.read_bytes(), (RELEASED / "version-2.db").read_bytes())
        self.hetbench("import", RELEASED / "version-2.json", "--db=imported")
        self.assert_holds(self.document("export", "--db=imported"), expected)
        self.hetbench("run", *IRIS)
        self.assert_holds(self.document("export")["runs"][:-1], expected["runs"])
        self.assertEqual(
            self.query("SELECT value FROM metrics WHERE name = 'rate' ORDER BY case_id"), [(3.5,), (7,), (7,)]
        )

    def test_a_run_of_the_release_pairs_with_todays(self):
        """k-means has gained `starts` and `tol` since. A busy machine may leave the pair without a ratio."""
        self.copy_released()
        (case,) = self.document("run", *IRIS, "--param=k=3", "--param=init=first")["cases"]
        self.assertIn("starts", case["params"])
        compared = self.document("compare", "tag:release", "latest")
        if case.get("disturbed"):
            self.assertIn("disturbed", next(one["why"] for one in compared["unmatched"] if one["run"] == "b"))
        else:
            self.assertEqual([pair["a"]["variant"] for pair in compared["matched"]], ["single"])

    def test_the_released_suite_plans_the_cases_that_it_did(self):
        fields = ["algorithm", "dataset", "data_hash", "problem_id", "n_rows", "n_cols", "seed", "params"]
        fields += ["variant", "contender", "threads", "ranks", "device_memory"]
        stored = json.loads((RELEASED / "version-1.json").read_text())["runs"][0]["cases"]
        planned = self.document("run", RELEASED / "suite.ini", "--budget=0", status=4)["cases"]
        expected = [{name: case[name] for name in fields} for case in stored]
        for now, then in zip(planned, expected, strict=True):
            if now.get("revision") and not now["plan"].get("given-params"):
                del then["problem_id"], then["params"]  # it takes defaults, which a revision may change
        self.assert_holds(planned, expected)
