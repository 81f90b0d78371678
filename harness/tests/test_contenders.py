"""Outside programs as variants: right, nearly right, lying and broken ones."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from support import Case

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KMEANS = ["--algo", "kmeans", "--data", "iris", "--param", "k=3", "--variant", "single", "--reps", "1"]
KNN = ["--algo", "knn", "--data", "iris", "--variant", "single", "--reps", "2"]


def plain(fault=""):
    return shlex.join(["env", f"FAULT={fault}", sys.executable, "-B", str(HERE / "plain_contender.py")])


def shell(script):
    return shlex.join(["sh", "-c", script, "sh"])


def options(**commands):
    return [f"--contender={name}={command}" for name, command in commands.items()]


class Contenders(Case):
    def stored(self, columns):
        return {row[0]: row[1:] for row in self.query(f"SELECT variant, {columns} FROM measurements")}

    def expect(self, arguments, cases, status):
        """Each case is (command, status, words of the reason). Our own variant must be untouched."""
        self.hetbench("run", *arguments, *options(**{n: c[0] for n, c in cases.items()}), status=status)
        stored = self.stored("status, reason, speedup")
        self.assertEqual(stored["single"][0], "ok")
        for name, (_, expected, words) in cases.items():
            with self.subTest(name):
                self.assertEqual(stored[name][0], expected, stored[name])
                self.assertIn(words, stored[name][1] or "")
                self.assertEqual(stored[name][2] is not None, expected in ("ok", "approximate"))

    def test_the_example_in_c(self):
        source = ROOT / "examples/contender/kmeans.c"
        subprocess.run(
            ["cc", "-O2", "-Wall", "-Werror", source, "-o", self.folder / "mine", "-lm"], check=True
        )
        self.hetbench("run", *KMEANS, "--algo", "knn", "--contender", "mine=./mine")
        self.assertEqual(
            self.query("SELECT algorithm, status FROM measurements WHERE variant = 'mine' ORDER BY 1"),
            [("kmeans", "ok"), ("knn", "skipped")],
        )

    def test_it_stays_alive_and_is_timed_and_metered(self):
        fault = "open('runs', 'a').write(f'{os.getpid()} {os.environ[\"OMP_NUM_THREADS\"]}\\n')"
        run = self.document("run", *KNN, "--threads", 3, "--cpu-watts", 10, *options(mine=plain(fault)))
        lines = (self.folder / "runs").read_text().splitlines()
        self.assertEqual((len(lines), len(set(lines)), lines[0].split()[1]), (3, 1, "3"))
        case = run["cases"][1]
        self.assertEqual((case["status"], case["samples"], case["contender"]), ("ok", 2, plain(fault)))
        self.assertEqual([phase["name"] for phase in case["phases"]], ["other", "upload", "search"])
        timing = case["timings"][0]
        self.assertAlmostEqual(
            timing["compute_seconds"] + timing["phase_seconds"]["upload"], timing["seconds"]
        )
        self.assertAlmostEqual(case["joules"], 10 * case["seconds"])

    def test_a_near_answer_is_approximate_within_the_tolerance(self):
        near = options(near=plain("answer['labels'][0] = (answer['labels'][0] + 1) % 3"))
        output, _ = self.hetbench("run", *KNN, *near)
        self.assertRegex(output, r"near.* approximate .*×.*, error 0.0067")
        self.assertEqual(self.stored("status, error")["near"], ("approximate", 1 / 150))
        self.assertIn(
            "above the --tolerance", self.hetbench("run", *KNN, *near, "--tolerance=0.5%", status=1)[0]
        )
        self.assertEqual(
            self.document("fit", "knn", "--data=iris", *near, "--out=o")["status"], "approximate"
        )

    def test_lies(self):
        lazy = "c = problem.arrays['start']; answer.update(centroids=c, labels=far(rows, c).argmin(1))"
        cases = {
            "honest": (plain(), "ok", ""),
            "lazy": (plain(lazy), "wrong", "Lloyd's iterations"),
            "boastful": (plain("answer['inertia'] = 1.0"), "wrong", "inertia is given as 1,"),
            "partial": (plain("del answer['centroids']"), "wrong", "missing"),
        }
        self.expect([*KMEANS, "--param=init=kmeans++"], cases, 1)

    def test_breakdowns(self):
        talk = "echo ready; while read request; do echo done; "
        cases = {
            "absent": ("./nowhere", "failed", "cannot start ./nowhere"),
            "crash": (shell("echo ready; read x; echo dying >&2; kill -SEGV $$"), "failed", "signal 11"),
            "raises": (plain("1 / 0"), "failed", "ZeroDivisionError"),
            "orphan": (shell('tail -f "$1/problem.json" 3>&1 >/dev/null & exit 7'), "failed", "status 7"),
            "rubbish": (
                shell("echo ready; read x; echo hello; read x"),
                "failed",
                "'hello' in place of 'done'",
            ),
            "binary": (shell(r"printf '\377\033[2J\0\n'; read x"), "failed", "in place of 'ready'"),
            "endless": (shell("yes | tr -d '\n'"), "failed", "'yyyy"),
            "eager": (shell(r"printf 'ready\ndone\ndone\n'; cat"), "failed", "before it was asked"),
            "phase": (shell("echo ready; read x; echo 'phase <b>'; read x"), "failed", "phase '<b>'"),
            "dashes": (shell("echo 'unsupported a---b'"), "skipped", "a---b"),
            "ruled": (shell("echo 'a ====== b' >&2; exit 1"), "failed", "a == b"),
            "silent": (shell(talk + "done"), "failed", "holds no array"),
            "sour": (shell(talk + "done; exit 5"), "failed", "status 5 after its answer"),
            "fractions": (plain("answer['labels'] = answer['labels'] + 0.5"), "failed", "not an integer"),
            "chatty": (plain("print('hello'); os.write(1, b'there')"), "ok", ""),
        }
        self.expect(KMEANS, cases, 3)

    def test_a_hang_ends_at_the_timeout(self):
        hang = shell('echo ready; exec tail -f "$1/problem.json" 3>&1 >/dev/null')
        self.write(
            "suite.ini",
            f"data = iris\nalgo = knn\nreps = 1\n[a]\ncontender = hang={hang}\nvariant = hang\n"
            "timeout = 1\n[b]\nvariant = single\n",
        )
        self.hetbench("run", "suite.ini", status=3)
        self.assertEqual(self.statuses(), [("hang", "timeout"), ("single", "ok")])
        self.assertIn("time-out of 1 s", self.stored("reason")["hang"][0])

    def test_a_slow_warm_up_is_no_bound_on_the_runs_after_it(self):
        script = "echo ready; read _; sleep 1.5; echo done; read _; echo done; sleep 1000"
        run = self.document(
            "run", *KNN[:4], "--variant=jit", *options(jit=shell(script)), "--reps=9", "--timeout=3", status=3
        )
        self.assertLess(run["cases"][0]["seconds_at_least"] or 0, 1)

    def test_an_answer_of_ours_that_passed_is_not_checked_again(self):
        self.hetbench("run", *KNN, *options(spy=shell('cp "$1/../order.json" .; echo unsupported')))
        (checked,) = self.query("SELECT extra ->> 'answer_hash' FROM cases WHERE variant = 'single'")[0]
        self.assertIn(checked, (self.folder / "order.json").read_text())

    def test_which_contenders_run(self):
        self.write(
            "suite.ini",
            "data = iris\nalgo = knn\nvariant = single\ncontender = a = x\n[one]\n"
            "contender = b=y\n[two]\nparam = k=2\n",
        )
        choices = {
            (): ["single", "a", "b", "single", "a"],
            ("--variant", "single"): ["single", "single"],
            ("--variant", "b"): ["b"],
            ("--variant", "single", "--contender", "c=z"): ["single", "c", "single", "c"],
        }
        for arguments, expected in choices.items():
            run = self.document("run", "suite.ini", "--budget=0", "--db=none", *arguments, status=4)
            self.assertEqual([case["variant"] for case in run["cases"]], expected)

    def test_mistakes_are_named(self):
        mistakes = {
            "NAME=COMMAND": ["--contender=./mine"],
            "is taken": ["--contender=cuda=./mine"],
            "is no name": ["--contender=a,b=./mine"],
            "a value is missing": ["--contender=mine="],
            "quote open": ["--contender=mine=sh 'x"],
            "given twice": ["--contender=mine=a", "--contender=mine=b"],
            "--tolerance: '-1'": ["--tolerance=-1"],
            "--tolerance: 'nan'": ["--tolerance=nan"],
        }
        for words, arguments in mistakes.items():
            with self.subTest(words):
                self.refused(words, "run", *KMEANS, *arguments)

    def test_faiss(self):
        pythons = filter(shutil.which, (sys.executable, "/usr/bin/python3"))
        python = next(
            (
                p
                for p in pythons
                if subprocess.run([p, "-c", "import faiss"], capture_output=True).returncode == 0
            ),
            None,
        )
        if not python:
            self.skipTest("no Faiss")
        command = shlex.join([python, "-B", "{peers}/faiss_peer.py"])
        # More than 256 rows for each centre, where Faiss would take a sample.
        self.hetbench(
            "run",
            "--algo=kmeans,knn",
            "--data=blobs:rows=1000,cols=8,classes=3",
            "--param=k=3",
            "--reps=1",
            "--threads=1",
            "--tolerance=1e-4",
            "--variant=faiss",
            *options(faiss=command),
        )
        self.assertEqual(self.query("SELECT count(*) FROM measurements WHERE error < 1e-4"), [(2,)])
