"""Plain programs as workloads, and the ways in which they go wrong."""

import numpy
import support

GOOD = "echo 'took 0.001 ms'; echo 'sum: 1.5'"


class Programs(support.Case):
    def measure(self, scripts: dict[str, str], keys: str, *options: str, status: int = 0) -> dict[str, dict]:
        programs = "".join(
            f"program = {name}=sh {self.write(name, script)}\n" for name, script in scripts.items()
        )
        self.write("s.ini", f"[s]\nreps = 2\n{programs}{keys}")
        return {
            case["variant"]: case for case in self.document("run", "s.ini", *options, status=status)["cases"]
        }

    def test_a_fault_costs_only_its_case(self) -> None:
        marker = self.scratch / "left"  # by which `finish` would find a child that stayed
        faults = {
            "crash": ("kill -SEGV $$", "failed", "signal 11"),
            "error": (f"{GOOD}; echo 'no input' >&2; exit 7", "failed", "status 7: no input"),
            "hang": ("sleep 100", "timeout", "time-out"),
            "child": (f"sh -c 'sleep 100; :' {marker} & {GOOD}", "failed", "left processes"),
            "daemon": (f"setsid sh -c 'sleep 100; :' {marker} & {GOOD}", "failed", "left processes"),
            "flood": ("yes", "failed", "MiB"),
            "untimed": ("echo 'sum: 1.5'", "failed", "no time"),
            "twice": (f"{GOOD}; echo 'took 2 ms'", "failed", "more than one time"),
            "zero": ("echo 'took 0 ms, sum: 1.5'", "failed", "not above 0"),
            "long": ("echo 'took 1e6 ms, sum: 1.5'", "failed", "longer than its process"),
            "other": ("echo 'took 0.001 ms, sum: 1.6'", "wrong", "1.6, not 1.5"),
            "nan": ("echo 'took 0.001 ms, sum: -nan'", "wrong", "nan"),
            "silent": ("echo 'took 0.001 ms'", "wrong", "no answer"),
            "rejected": (f"{GOOD}; echo mismatch", "wrong", "mismatch"),
        }
        scripts = {"first": GOOD, **{name: fault[0] for name, fault in faults.items()}, "last": GOOD}
        keys = "time = took (\\S+) ms\ntime-unit = ms\nanswer = sum: (\\S+)\nreject = mismatch\ntimeout = 4"
        cases = self.measure(scripts, keys, status=1)
        for name, (_, status, words) in faults.items():
            self.assertEqual(cases[name]["status"], status, name)
            self.assertIn(words, cases[name]["reason"])
        self.assertEqual(
            [(cases[name]["seconds"], cases[name]["verified"]) for name in ["first", "last"]], [(1e-6, 1)] * 2
        )

    def test_output_that_no_pattern_needs_may_be_any_size(self) -> None:
        [case] = self.measure({"loud": "head -c 2G /dev/zero; head -c 100M /dev/zero >&2"}, "").values()
        self.assertEqual((case["status"], case["verified"]), ("ok", 0))

    def test_an_earlier_answer_file_never_counts(self) -> None:
        scripts = {
            "first": "echo 1 2 3 > out",
            "lazy": "true",
            "close": "echo 1 2 3.000001 > out",
            "far": "echo 1 3 2 > out",
        }
        cases = self.measure(scripts, "answer-file = out", status=1)
        self.assertEqual([case["status"] for case in cases.values()], ["ok", "wrong", "ok", "wrong"])

    def test_a_large_answer_is_no_part_of_the_next_program_s_memory(self) -> None:
        self.environment["ASAN_OPTIONS"] = "quarantine_size_mb=0"  # or it would hold what has been freed
        numpy.save(self.folder / "large.npy", numpy.ones(8_000_000))
        scripts = {"first": "cp large.npy out.npy", "second": "cp large.npy out.npy"}
        small = self.measure(scripts, "", "--reps", "1")["second"]["peak_host_bytes"]
        large = self.measure(scripts, "answer-file = out.npy", "--reps", "1")["second"]["peak_host_bytes"]
        self.assertLess(large - small, 32e6)

    def test_a_bad_line_is_refused_before_anything_runs(self) -> None:
        for line, words in [
            ("time = (unclosed", "s.ini:6: time"),
            ("time = no group", "s.ini:6: time"),
            ("metric = rate B/s (a)(b)", "s.ini:6: metric"),
            ("expect = *", "s.ini:6: expect"),
            ("program = q=touch {size}", "s.ini:6: program"),
            ("check = cmp {size}", "s.ini:6: check"),
            ("format = xml", "s.ini:6: format"),
            ("gpu = nobody", "s.ini:6: gpu"),
        ]:
            self.write(
                "s.ini", f"build = touch ran\n[a]\nprogram = p=touch ran\n[b]\nprogram = p=touch ran\n{line}"
            )
            self.refused(words, "run", "s.ini")
            self.assertFalse((self.folder / "ran").exists())

    def test_a_parameter_s_value_stays_text(self) -> None:
        values = ["a b", "$(touch ran)", "`touch ran`", "'); DROP TABLE cases; --", '"<b>&', "{n}", "007"]
        self.write("show", 'printf "%s\\n" "$1" >> seen')
        self.write("s.ini", "[s]\nreps = 1\nprogram = p=sh show {text} {n}\nexpect = ^\nparam = n=1, 2\n")
        self.hetbench("run", "s.ini", "--param", f"text={','.join(values)}", "--out", "report")
        self.assertEqual(set((self.folder / "seen").read_text().splitlines()), set(values))
        self.assertCountEqual(
            self.query("SELECT DISTINCT json_extract(params, '$.text') FROM measurements"),
            [(value,) for value in values],
        )
        self.assertEqual(list(self.folder.rglob("ran")), [])
        self.assertNotIn("<b>&", (self.folder / "report/index.html").read_text())
