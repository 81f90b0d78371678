"""A small disk fills up under the database, the scratch folder or --out."""

import contextlib
import re

from hosts import Host, require_namespaces
from support import PROGRAM, Case

IRIS = ["--algo=kmeans", "--data=iris", "--variant=single"]
LONG_RECORD = "--reps=1000"


def setUpModule():
    require_namespaces()


class FullDisk(Case):
    def setUp(self):
        super().setUp()
        self.host = Host(self, "small")
        self.disk = self.host.mount(self.folder / "disk", "size=2m")
        self.program = [*self.host.enter, "env", f"--chdir={self.folder}", PROGRAM]

    def leave(self, kibibytes):
        filler = self.disk / "filler"
        with contextlib.suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(1 << 20)):
                pass
        with filler.open("r+b") as file:
            file.truncate(filler.stat().st_size - 1024 * kibibytes)

    def assert_resumes(self, errors, *options):
        (self.disk / "filler").unlink()
        run = self.document("run", "--resume", re.search(r"--resume (\S+)", errors)[1], *options)
        self.assertEqual({case["status"] for case in run["cases"]}, {"ok"})

    def test_the_database_keeps_what_it_had(self):
        database = "--db=disk/results.db"
        first = self.document("run", *IRIS, "--reps=1", database)
        self.leave(0)
        self.refused("disk is full", "run", *IRIS, "--reps=1", database, status=3)
        self.refused("disk is full", "run", *IRIS, "--reps=1", "--db=disk/new.db", status=3)
        self.leave(100)
        errors = self.hetbench("run", *IRIS, LONG_RECORD, database, status=3)[1]
        self.assertIn("disk is full", errors)
        self.assertEqual(self.document("export", database)["runs"][0]["cases"], first["cases"])
        self.assert_resumes(errors, database)

    def test_scratch_without_room_for_the_rows(self):
        self.leave(0)
        self.refused("No space left", "run", *IRIS, "--scratch=disk", status=3)
        self.assertEqual([path.name for path in self.disk.iterdir()], ["filler"])

    def test_scratch_without_room_for_a_result_leaves_the_case_pending(self):
        self.leave(60)
        errors = self.hetbench("run", *IRIS, LONG_RECORD, "--scratch=disk", status=3)[1]
        self.assertIn("scratch folder is full", errors)
        self.assertEqual(self.statuses(), [("single", "pending")])
        self.assert_resumes(errors, "--scratch=disk")

    def test_an_answer_is_whole_or_has_no_summary(self):
        self.hetbench("fit", *IRIS, "--out=disk/out")
        self.leave(0)
        large = ["fit", "kmeans", "--data=blobs:rows=20k,cols=2", "--out=disk/out"]
        self.refused("No space left", *large, status=3)
        self.assertEqual([path.name for path in (self.disk / "out").iterdir()], [".hetbench"])

    def test_a_report_that_does_not_fit_fails_and_the_run_is_kept(self):
        self.leave(0)
        self.refused("No space left", "run", *IRIS, "--reps=1", "--out=disk/out", status=3)
        self.assertEqual(self.statuses(), [("single", "ok")])
        self.leave(40)
        self.refused("No space left", "report", "--out=disk/out", status=3)

    def test_no_file_can_be_made(self):
        self.host.mount(self.folder / "none", "nr_inodes=1")
        for option in ("--out=none/out", "--scratch=none", "--db=none/results.db"):
            with self.subTest(option):
                self.hetbench("run", *IRIS, "--reps=1", option, status=3)

    def test_a_read_only_disk_can_be_read(self):
        self.hetbench("run", *IRIS, "--reps=1", "--db=disk/results.db")
        self.host.run("mount", "-o", "remount,ro,bind", self.folder / "disk")
        self.refused("read-only", "run", *IRIS, "--db=disk/results.db")
        self.assertEqual(len(self.document("export", "--db=disk/results.db")["runs"]), 1)
