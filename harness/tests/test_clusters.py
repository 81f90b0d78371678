"""MPI across two hosts, joined by TCP. As under ssh, the second starts its ranks with a bare environment."""

import json
import os
import shutil
import signal
import unittest
from pathlib import Path

from hosts import OWN, Host, require_namespaces
from support import ENDLESS, FAKE_MACHINE, PROGRAM, Case, available

IRIS = ["--algo=kmeans", "--data=iris", "--reps=1", "--threads=1"]


def setUpModule():
    if not available("mpi"):
        raise unittest.SkipTest("needs MPI")
    require_namespaces()


class Cluster(Case):
    def setUp(self):
        super().setUp()
        self.one = Host(self, "one")
        self.two = Host(self, "two", beside=self.one)
        self.one.run("ip", "link", "add", "wire", "type", "veth", "peer", "wire", "netns", self.two.pid)
        for number, host in enumerate([self.one, self.two], 1):
            host.run("sh", "-c", f"ip address add 192.0.2.{number}/24 dev wire && ip link set wire up")
        kept = 'PATH="$PATH" TMPDIR="$TMPDIR" ASAN_OPTIONS="$ASAN_OPTIONS" LSAN_OPTIONS="$LSAN_OPTIONS"'
        enter = f"nsenter --target={self.two.pid} {' '.join(OWN)}"
        self.write("login", f'#!/bin/sh\nshift\nexec {enter} setsid -w env -i {kept} sh -c "$*"\n').chmod(
            0o755
        )
        self.use(PROGRAM)

    def use(self, program):
        self.program = [*self.one.enter, "env", f"--chdir={self.folder}", program]

    def mpi(self, ranks, hosts="one:2,192.0.2.2:2", placing="--map-by node"):
        mca = {
            "plm_rsh_agent": self.folder / "login",
            "btl": "self,tcp",
            "pml": "ob1",
            "mpi_yield_when_idle": 1,
        }
        options = " ".join(f"--mca {name} {value}" for name, value in mca.items())
        return [f"--ranks={ranks}", f"--launcher=mpirun -n {{ranks}} --host {hosts} {placing} {options}"]

    def remote_rank(self):
        namespace = Path(f"/proc/{self.two.pid}/ns/uts").readlink()
        return next(
            pid for pid in self.busy_workers(2) if Path(f"/proc/{pid}/ns/uts").readlink() == namespace
        )

    def test_every_host_is_recorded_and_each_rank_takes_a_gpu_of_its_host(self):
        self.use(FAKE_MACHINE)
        self.environment["HETBENCH_FAKE_GPUS"] = "00"
        run = self.document("run", *IRIS, "--variant=single,mpi-cuda,mpi-streaming", *self.mpi(4))
        self.assertEqual(
            [(host["hostname"], len(host["gpus"])) for host in run["hosts"]], [("one", 2), ("two", 2)]
        )
        one, two = (host["machine_id"] for host in run["hosts"])
        self.assertNotEqual(one, two)
        self.assertEqual(run["hosts"][0]["cpu"], run["hosts"][1]["cpu"])
        for case in run["cases"][1:]:
            self.assertEqual(
                [(rank["machine_id"], rank["device"]) for rank in case["per_rank"]],
                [(one, "GPU-one-0"), (two, "GPU-two-0"), (one, "GPU-one-1"), (two, "GPU-two-1")],
            )
            self.assertNotRegex(str(case["warnings"]), "share a GPU|other CPUs")

    def test_energy_is_summed_once_a_host(self):
        self.environment["HETBENCH_SYSFS"] = str(self.folder / "sys")
        for host, watts in [(self.one, 100), (self.two, 300)]:
            meter = host.mount(self.folder / "sys") / "class/hwmon/hwmon0"
            meter.mkdir(parents=True)
            (meter / "name").write_text("power_meter\n")
            (meter / "power1_input").write_text(f"{watts}000000\n")
        run = self.document("run", *IRIS, "--variant=mpi", "--cpu-watts=50", *self.mpi(3))
        (case,) = run["cases"]
        nodes = [reading for reading in case["energy"] if reading["covers"] == "node"]
        self.assertEqual(
            [(reading["machine_id"], round(reading["idle_watts"])) for reading in nodes],
            [(run["hosts"][0]["machine_id"], 100), (run["hosts"][1]["machine_id"], 300)],
        )
        self.assertAlmostEqual(case["joules"], sum(reading["joules"] for reading in nodes))
        self.assertAlmostEqual(case["cpu_joules"] / case["seconds"], 2 * 50)

    def test_ranks_on_another_kind_of_host_than_the_driver(self):
        self.use(FAKE_MACHINE)
        other = self.mpi(2, hosts="192.0.2.2:2", placing="-x HETBENCH_FAKE_GPUS=0")
        run = self.document("run", *IRIS, "--variant=mpi", *other)
        self.assertEqual(run["cases"][0]["hardware_id"], run["hosts"][1]["hardware_id"])
        self.assertIn("two has other CPUs or GPUs than one", str(run["cases"][0]["warnings"]))

    def test_a_remote_rank_writes_the_answer_where_it_was_asked_for(self):
        self.hetbench("fit", *IRIS, "--variant=mpi", "--out=out", *self.mpi(1, "192.0.2.2", "--wdir /"))
        self.assertTrue(json.loads((self.folder / "out/summary.json").read_text())["verified"])

    def test_scratch_that_a_host_cannot_see(self):
        self.two.mount(self.scratch, "size=64m")
        errors = self.hetbench("run", *IRIS, "--variant=mpi", *self.mpi(2), status=3)[1]
        self.assertRegex(errors, "on two: .*--scratch must name a folder that every host sees")

    def test_another_build_on_a_host(self):
        (self.folder / "bin").mkdir()
        self.use(shutil.copy(PROGRAM, self.folder / "bin/hetbench"))
        self.two.run("mount", "--bind", FAKE_MACHINE, self.folder / "bin/hetbench")
        self.refused("another build than on one", "run", *IRIS, "--variant=mpi", *self.mpi(2), status=3)

    def test_variables_reach_a_remote_rank_and_ctrl_c_ends_it(self):
        self.environment |= {"OMP_STACKSIZE": "9M", "CUDA_VISIBLE_DEVICES": "3", "PRIVATE": "yes"}
        driver = self.start("run", *ENDLESS, "--variant=mpi", *self.mpi(2))
        variables = Path(f"/proc/{self.remote_rank()}/environ").read_text(errors="replace")
        self.assertIn("OMP_STACKSIZE=9M", variables)
        self.assertNotRegex(variables, "CUDA_VISIBLE_DEVICES|PRIVATE")
        driver.send_signal(signal.SIGINT)
        self.assert_workers_end()  # a remote rank can outlast the driver by a moment
        self.finish(driver, -signal.SIGINT)

    def test_a_killed_remote_rank_fails_the_case(self):
        driver = self.start("run", *ENDLESS, "--variant=mpi", *self.mpi(2))
        os.kill(self.remote_rank(), signal.SIGKILL)
        self.finish(driver, 3)
        self.assertEqual(self.statuses(), [("mpi", "failed")])

    def test_a_hung_remote_rank_ends_with_a_killed_driver(self):
        driver = self.start("run", *ENDLESS, "--variant=mpi", *self.mpi(2))
        os.kill(self.remote_rank(), signal.SIGSTOP)
        driver.kill()
        self.assert_workers_end()
        self.finish(driver, -signal.SIGKILL)

    def test_remote_ranks_end_without_the_watchdog(self):
        driver = self.start("run", *ENDLESS, "--variant=mpi", *self.mpi(2))
        self.remote_rank()
        self.kill_with_watchdog(driver)
