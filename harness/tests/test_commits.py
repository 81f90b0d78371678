"""A project's own commits: gate, history and bisect. Its program prints a scripted time."""

import shutil
import signal
import tempfile
import time

from repository import Repository
from support import PATIENCE

SUITE = """\
build = sh build.sh

[work]
program = mine=sh work.sh
time = took (\\S+) ns
time-unit = ns
answer = sum: (\\S+)
metric = rate MB/s rate: (\\S+)
reps = 1
"""
# dd's buffer is its memory.
WORK = """\
read -r cost megabytes sum rate <built
[ "$megabytes" = 0 ] || dd if=/dev/zero of=/dev/null bs="${megabytes}M" count=1 2>/dev/null
echo "took $cost ns, sum: $sum rate: $rate"
"""


def source(cost=1000, megabytes=0, total=42, rate=50):
    return f"{cost} {megabytes} {total} {rate}\n"


class Project(Repository):
    def setUp(self):
        super().setUp()
        self.write("bench/suite.ini", SUITE)
        self.write("bench/work.sh", WORK)
        self.write("bench/build.sh", "! grep broken ../source && cp ../source built\n")
        self.write(".gitignore", "built\n")
        self.first = self.commit(source=source())

    def gate(self, *arguments, status):
        return self.document(
            "gate", "bench/suite.ini", *(arguments or ["--baseline-commit=HEAD"]), status=status
        )

    def state(self):
        return (
            (self.folder / ".git/index").read_bytes(),
            sorted(self.folder.glob(".git/**/*")),
            (self.folder / "source").read_text(),
        )


class Gates(Project):
    def test_the_working_tree_against_a_commit(self):
        for edit, verdict, metric in [
            (source(), "pass", None),
            (source(cost=1040), "pass", None),
            (source(cost=1100), "regression", "seconds"),
            (source(rate=45), "regression", "rate"),
            (source(rate=90), "pass", None),
            (source(total=43), "wrong", None),
        ]:
            with self.subTest(edit):
                self.write("source", edit)
                before = self.state()
                result = self.gate(status=int(verdict != "pass"))
                self.assertEqual(
                    [(case["verdict"], case["metric"]) for case in result["cases"]], [(verdict, metric)]
                )
                self.assertEqual(self.state(), before)
        self.assertEqual(
            (result["baseline"]["commit"], result["candidate"]["commit"]), (self.first, f"{self.first}-dirty")
        )
        self.gate("--baseline-commit=HEAD", "--accept-answers", status=0)

    def test_memory_is_gated_above_a_floor(self):
        self.commit(source=source(megabytes=20))
        self.write("source", source(megabytes=30))
        (case,) = self.gate("--baseline-commit=HEAD", "--markdown=tmp/gate.md", status=1)["cases"]
        self.assertEqual(case["metric"], "peak_host_bytes")
        self.assertIn("page_faults", [moved["name"] for moved in case["moved"]])
        self.assertIn("regression in peak memory", (self.scratch / "gate.md").read_text())
        self.gate("--baseline-commit=HEAD", "--memory-threshold=80%", status=0)
        self.write("source", source(megabytes=2))
        self.gate("--baseline-commit", self.first, status=0)

    def test_energy_is_gated_on_request(self):
        energy = ["--baseline-commit=HEAD", "--energy-threshold=90000%"]
        self.assertIn("needs joules", self.gate(*energy, status=3)["cases"][0]["reason"])
        (case,) = self.gate(*energy, "--cpu-watts=10", status=0)["cases"]
        self.assertIn("joules", [metric["name"] for metric in case["metrics"]])

    def test_a_checkout_that_the_user_has(self):
        shutil.copytree(self.folder, self.scratch / "old", ignore=shutil.ignore_patterns("tmp"))
        self.write("source", source(cost=2000))
        self.assertAlmostEqual(self.gate("--baseline-dir=tmp/old", status=1)["cases"][0]["ratio"], 2)
        self.refused("is no folder", "gate", "bench/suite.ini", "--baseline-dir=absent")

    def test_a_full_path_runs_each_sides_own_copy(self):
        self.write("bench/work.sh", 'cd "$(dirname "$0")"\n' + WORK)
        self.write("bench/suite.ini", SUITE.replace("work.sh", f"{self.folder}/bench/work.sh"))
        self.commit()
        self.write("source", source(cost=2000))
        self.gate(status=1)

    def test_a_program_is_new_only_if_the_baselines_suite_lacks_it(self):
        self.write("bench/suite.ini", SUITE + "program = added=sh added.sh\n")
        self.commit()
        self.write("bench/added.sh", WORK)
        for revision, verdict, status in (self.first, "new", 0), ("HEAD", "unmeasured", 3):
            cases = self.gate("--baseline-commit", revision, status=status)["cases"]
            self.assertEqual([case["verdict"] for case in cases], ["pass", verdict])

    def test_what_cannot_be_compared_is_not_green(self):
        self.commit(source="broken")
        self.write("source", source())
        self.refused("the build in", "gate", "bench/suite.ini", "--baseline-commit=HEAD", status=3)
        self.refused("is no revision", "gate", "bench/suite.ini", "--baseline-commit=absent")
        self.refused(
            "did not write", "gate", "bench/suite.ini", "--baseline-commit=HEAD", "--checkouts=bench"
        )
        self.assertIn(
            "the same program", self.gate("--baseline", self.program[0], status=3)["cases"][0]["reason"]
        )

    def test_no_build_finds_another_commits_products(self):
        self.write("bench/build.sh", "[ -e built ] || cp ../source built\n")
        fast = self.commit()
        self.commit(source=source(cost=3000))
        self.gate("--baseline-commit=HEAD", "--checkouts=tmp/kept", status=0)
        self.gate("--baseline-commit", fast, "--checkouts=tmp/kept", status=1)

    def test_one_program_cannot_serve_both_sides(self):
        script = '#!/bin/sh\necho "took 1 ns, sum: 1 rate: 1"\n'
        self.write("bench/tool", script).chmod(0o755)
        self.write("tmp/tool", script).chmod(0o755)
        self.commit()
        self.environment["PATH"] = f"{self.scratch}:{self.environment['PATH']}"
        outside = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, outside)
        for command, build in ("tool", "true"), (f"{outside}/made", f"cp tool {outside}/made"):
            (case,) = self.gate(
                "--baseline-commit=HEAD", f"--program=mine={command}", f"--build={build}", status=3
            )["cases"]
            self.assertIn("both sides would run", case["reason"])
        self.write("source", source(cost=2000))
        self.gate(
            "--baseline-commit=HEAD", f"--program=mine=sh -c 'cd {self.folder}/bench && sh work.sh'", status=1
        )
        self.refused("name a suite", "gate", "--baseline-commit=HEAD", "--algo=kmeans", "--data=iris")

    def test_a_baseline_that_fails_the_check_is_not_new(self):
        self.write("bench/untracked", "")
        (case,) = self.gate("--baseline-commit=HEAD", "--check=test -f untracked", status=3)["cases"]
        self.assertEqual(case["verdict"], "unmeasured")

    def test_the_files_hold_no_earlier_verdict_and_spare_the_program(self):
        gate = ["gate", "bench/suite.ini", "--baseline-commit=HEAD"]
        self.hetbench(*gate, "--out=tmp/out")
        self.hetbench(*gate, "--out=tmp/out", "--build=false", status=3)
        self.assertIn("Gate: unmeasured", (self.scratch / "out/summary.md").read_text())
        self.assertIn("the build in", (self.scratch / "out/junit.xml").read_text())
        self.refused("would overwrite the input", *gate, "--markdown=bench/work.sh")

    def test_shallow_and_partial_clones_with_their_tags(self):
        self.write("bench/build.sh", "git describe --tags && cp ../source built\n")
        self.commit()
        self.git("tag", "v1")
        self.commit(source=source(cost=2000))
        self.git("config", "uploadpack.allowFilter", "true")
        for name, option in ("shallow", "--depth=2"), ("partial", "--filter=blob:none"):
            self.git("clone", option, f"file://{self.folder}", f"tmp/{name}")
            self.hetbench(
                "gate", "bench/suite.ini", "--baseline-commit=v1", cwd=self.scratch / name, status=1
            )

    def test_a_suite_that_is_newer_than_the_baseline(self):
        self.write("new/suite.ini", "[new]\nprogram = read=cat ../source\ntime = ^(\\d+)\ntime-unit = ns\n")
        self.write("source", source(cost=2000))
        self.hetbench("gate", "new/suite.ini", "--baseline-commit=HEAD", status=1)

    def test_a_submodule_is_checked_out_too(self):
        self.git("clone", ".", "tmp/library")
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "./tmp/library", "library")
        self.write("bench/build.sh", "cp ../library/source built\n")
        self.commit()
        self.write("library/source", source(cost=2000))
        self.gate(status=1)

    def test_a_baseline_has_a_submodule_that_has_since_moved_or_gone(self):
        self.git("clone", ".", "tmp/library")
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "./tmp/library", "library 1.0")
        self.write("bench/build.sh", "cp '../library 1.0/source' built\n")
        self.commit(source=source(cost=2000))
        self.write("bench/build.sh", "cp ../source built\n")
        for change in ("mv", "library 1.0", "moved"), ("rm", "--force", "moved"):
            self.git(*change)
            self.assertEqual([case["verdict"] for case in self.gate(status=1)["cases"]], ["regression"])

    def test_a_removed_submodule_that_lacks_the_baselines_commit_stays_empty(self):
        self.git("clone", ".", "tmp/library")
        self.git("-c", "protocol.file.allow=always", "submodule", "add", "./tmp/library", "library")
        self.git("update-index", "--cacheinfo", f"160000,{'1' * len(self.first)},library")
        self.git("commit", "--message=Pin a commit that was never fetched")
        self.git("rm", "--force", "library")
        self.gate(status=0)

    def test_an_interrupted_build_leaves_nothing_behind(self):
        self.write("bench/build.sh", f"touch {self.scratch}/building; sleep 1000\n")
        self.commit()
        before = self.state()
        gate = self.start("gate", "bench/suite.ini", "--baseline-commit=HEAD")
        deadline = time.monotonic() + PATIENCE
        while not (self.scratch / "building").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        gate.send_signal(signal.SIGINT)
        self.finish(gate, -signal.SIGINT)
        self.assertEqual(self.state(), before)


class Commits(Project):
    def make_commits(self, broken=(), spike=None):
        """Thirty, with a step in time at the eighteenth and one in memory at the twenty-fifth."""
        commits = [self.first]
        for i in range(1, 30):
            cost = (1100 if i >= 17 else 1000) * (1.5 if i == spike else 1) + i * 7 % 11
            commits.append(
                self.commit(source="broken" if i in broken else source(cost, 30 if i >= 24 else 0))
            )
        return commits

    def test_history_follows_git_and_the_hardware(self):
        commits = self.make_commits(spike=6)
        for i in sorted(range(30), key=lambda i: i * 7 % 30):
            self.git("checkout", commits[i])
            self.hetbench("run", "bench/suite.ini")
        self.query("UPDATE hosts SET hostname = 'runner-' || rowid, machine_id = rowid")
        self.assertEqual(
            {commit for (commit,) in self.query("SELECT code_commit FROM measurements")}, set(commits)
        )
        steps = self.document("history", "bench/suite.ini", "--out=tmp/page")["steps"]
        found = {step["metric"]: (step["before"], step["commit"]) for step in steps}
        self.assertEqual(found, {"seconds": tuple(commits[16:18]), "peak_host_bytes": tuple(commits[23:25])})
        self.assertEqual(len(steps), 2)
        self.assertAlmostEqual(steps[0]["ratio"], 1.1, delta=0.01)
        self.assertIn(commits[17][:7], self.hetbench("history")[0])
        self.assertIn(f"at {commits[17][:7]}", (self.scratch / "page/work-mine-seconds.svg").read_text())
        self.refused("no measurement of that suite", "history", "ci")

    def test_history_leaves_other_branches_out(self):
        for branch, cost in ("main", 1000), ("other", 2000):
            self.git("checkout", "-B", branch)
            for _ in range(5):
                self.commit(source=source(cost))
                self.hetbench("run", "bench/suite.ini")
        self.assertEqual(len(self.document("history")["steps"]), 1)
        self.git("checkout", "main")
        self.assertEqual(self.document("history")["steps"], [])

    def test_history_shows_a_step_from_zero(self):
        for rate in 0, 0, 0, 0, 50, 50, 50:
            self.commit(source=source(rate=rate))
            self.hetbench("run", "bench/suite.ini")
        self.assertIn("a rise, better", self.hetbench("history", "--out=tmp/page")[0])
        figure = (self.scratch / "page/work-mine-rate.svg").read_text()
        self.assertIn("a rise at", figure)

    def test_the_history_page_names_no_folders(self):
        files = f"{self.folder}/a.csv, {self.folder}/b.csv"
        self.write("files.ini", f"[files]\nprogram = mine=true {{file}}\nparam = file={files}\nreps = 1\n")
        self.hetbench("run", "files.ini")
        self.hetbench("history", "--out=tmp/page")
        page = (self.scratch / "page/index.html").read_text()
        self.assertIn("a.csv", page)
        self.assertNotIn(str(self.folder), page)

    def test_history_tells_apart_two_versions_of_a_data_file(self):
        for last in 8, 9:
            self.write("x.csv", f"1,2\n3,4\n5,{last}\n")
            self.hetbench(
                "run", "--algo=kmeans", "--data=x.csv", "--param=k=2", "--variant=single", "--reps=1"
            )
        names = {series["name"] for series in self.document("history")["series"]}
        self.assertEqual(len(names), 2)
        for name in names:
            self.assertRegex(name, r"^kmeans single, data=\w{6}$")

    def test_bisect_says_how_much_it_explains_and_finds_a_hang(self):
        commits = [self.commit(source=source(cost)) for cost in (1000, 1080, 1080, 3000)]
        found = self.document("bisect", "bench/suite.ini", self.first, "HEAD")
        self.assertEqual(found["commit"], commits[1])
        self.assertAlmostEqual(found["explained"], 0.07, places=2)
        self.write("bench/work.sh", "sleep 1000")
        hang = self.commit()
        self.assertEqual(
            self.document("bisect", "bench/suite.ini", commits[3], "HEAD", "--timeout=3")["commit"], hang
        )

    def test_a_commit_can_be_named(self):
        self.hetbench("run", "bench/suite.ini", "--commit=v1.2")
        self.assertEqual(self.query("SELECT code_commit FROM measurements"), [("v1.2",)])

    def test_bisect_passes_over_what_does_not_build(self):
        commits = self.make_commits(broken=(11, 12, 13, 14))
        before = self.state()
        found = self.document("bisect", "bench/suite.ini", commits[0], commits[23])
        self.assertEqual((found["commit"], found["range"]), (commits[17], None))
        self.assertIn("untestable", [trial["verdict"] for trial in found["trials"]])
        self.assertEqual(
            self.document("bisect", "bench/suite.ini", commits[18], "HEAD")["commit"], commits[24]
        )
        self.assertEqual(self.state(), before)
        self.refused("nothing to find", "bisect", "bench/suite.ini", commits[0], commits[5])
        self.refused("is no ancestor", "bisect", "bench/suite.ini", commits[5], commits[0])

    def test_bisect_gives_a_range_where_the_step_does_not_build(self):
        commits = self.make_commits(broken=(16, 17))
        found = self.document("bisect", "bench/suite.ini", commits[12], commits[20])
        self.assertEqual((found["commit"], found["range"]), (None, commits[16:19]))

    def test_the_spread_comes_from_runs_since_the_last_step(self):
        for i, cost in enumerate([2000] * 6 + [1000] * 8):
            self.commit(source=source(cost + i))
            self.hetbench("run", "bench/suite.ini")
        self.write("source", source(cost=1500))
        (case,) = self.gate("--against=latest", status=1)["cases"]
        self.assertEqual(
            (case["verdict"], case["spread_source"]), ("regression", "the runs since the last step")
        )
        self.assertLess(case["spread"], 0.01)
