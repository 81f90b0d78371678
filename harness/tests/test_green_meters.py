"""Meters that mislead: slow, partial, mirrored or reset. Each lives in a simulated /sys."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any

from support import Case

IRIS = ["run", "--algo=kmeans", "--data=iris", "--variant=single", "--reps=3"]
RANGE = 262143328850
SHELL = "xilinx_u250_gen3x16_xdma_shell_4_1_user"


class Meters(Case):
    def put(self, path: str, value: object) -> None:
        """Replaces the file at one stroke, as sysfs does."""
        file = self.scratch / "class" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name("draft")
        draft.write_text(f"{value}\n")
        draft.replace(file)

    def keep(self, update: Callable[[float], None]) -> None:
        """Calls update with the seconds so far, again and again until the test ends."""
        start, stop = time.monotonic(), threading.Event()

        def loop() -> None:
            while not stop.wait(0.005):
                update(time.monotonic() - start)

        update(0)
        thread = threading.Thread(target=loop)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(stop.set)

    def zone(self, number: str, name: str) -> str:
        self.put(f"powercap/intel-rapl:{number}/name", name)
        self.put(f"powercap/intel-rapl:{number}/max_energy_range_uj", RANGE)
        return f"powercap/intel-rapl:{number}/energy_uj"

    def package(self, watts: float, number: int = 0) -> str:
        counter = self.zone(str(number), f"package-{number}")
        self.keep(lambda seconds: self.put(counter, int(1e6 * (5000 * (number + 1) + watts * seconds))))
        return counter

    def acpi(self, number: int, watts: int, interval_ms: int = 50, label: str = "") -> None:
        files = {"name": "power_meter", "power1_average": watts * 10**6, "power1_oem_info": label}
        for name, value in {**files, "power1_average_interval": interval_ms}.items():
            self.put(f"hwmon/hwmon{number}/device/{name}", value)

    def grace(self) -> None:
        parts = {"Module": 400, "Grace": 90, "CPU": 50, "SysIO": 2}
        for socket in range(2):
            for index, (part, watts) in enumerate(parts.items()):
                self.acpi(4 * socket + index, watts + socket, label=f"{part} Power Socket {socket}")

    def case(self, *options: str) -> Any:
        (case,) = self.document(*IRIS, *options)["cases"]
        self.assertEqual(case["status"], "ok")
        return case

    def test_a_meter_that_averages_over_minutes_is_left_out(self) -> None:
        self.package(100)
        self.acpi(0, 300, interval_ms=300_000)
        self.assertEqual(self.case()["energy_source"], "cpu:rapl")
        features = {feature["name"]: feature for feature in self.document("doctor")["features"]}
        self.assertFalse(features["hwmon"]["available"])
        self.assertIn("300 s", features["hwmon"]["detail"])

    def test_a_node_that_draws_less_than_its_cpu_is_left_out(self) -> None:
        self.package(100)
        self.acpi(0, 30)
        self.assertEqual(self.case()["energy_source"], "cpu:rapl")

    def sampling(self) -> bool:
        """Whether the worker has started the thread that reads the sensors."""
        for pid, words in self.processes().items():
            with contextlib.suppress(OSError), open(f"/proc/{pid}/status") as status:
                if words[1] == "worker" and "Threads:\t1\n" not in status.read():
                    return True
        return False

    def test_a_cached_sensor_lengthens_the_loop(self) -> None:
        """The board draws 100 W, and its sensor goes on showing 10 W for the first 1.5 s."""
        self.package(100)
        self.put("hwmon/hwmon0/name", "board")
        self.put("hwmon/hwmon0/device/xmc.u.2097152/cache_expire_secs", 1)
        began: list[float] = []

        def update(seconds: float) -> None:
            if not began and self.sampling():
                began.append(seconds)
            self.put("hwmon/hwmon0/power1_input", 10**8 if began and seconds > began[0] + 1.5 else 10**7)

        self.keep(update)
        joules = {each["covers"]: each["joules"] for each in self.case("--power-sensor=board")["energy"]}
        self.assertAlmostEqual(joules["board"] / joules["cpu"], 1, delta=0.25)

    def test_a_named_sensor_that_is_too_slow_is_left_out(self) -> None:
        for name, value in {"name": "board", "power1_input": 10**7, "update_interval": 60_000}.items():
            self.put(f"hwmon/hwmon0/{name}", value)
        case = self.case("--power-sensor=board")
        self.assertIsNone(case.get("joules"))
        self.assertIn("averages over 60 s", str(case["warnings"]))

    def test_the_sockets_of_grace_are_its_cpus(self) -> None:
        self.grace()
        case = self.case()
        self.assertEqual(case["energy_source"], "cpu:hwmon")
        self.assertEqual([round(reading["idle_watts"]) for reading in case["energy"]], [90, 91])

    def test_a_rail_of_grace_is_not_the_node(self) -> None:
        self.grace()
        (reading,) = self.case("--power-sensor=hwmon2")["energy"]
        self.assertEqual((reading["covers"], reading["device"]), ("cpu", "CPU Power Socket 0 (hwmon2)"))

    def test_xmc_is_named_after_its_shell(self) -> None:
        for number, name in enumerate([SHELL.replace("_user", "_mgmt"), SHELL]):
            self.put(f"hwmon/hwmon{number}/name", name)
            self.put(f"hwmon/hwmon{number}/power1_input", 20 * 10**6)
        (reading,) = self.case("--power-sensor=xmc")["energy"]
        self.assertEqual((reading["covers"], reading["device"]), ("board", f"{SHELL} (hwmon1)"))

    def test_mirrored_zones_count_once(self) -> None:
        counter = self.package(100)
        (self.scratch / "class" / self.zone("1", "package-0-die-1")).symlink_to(f"../../{counter}")
        self.package(100, number=2)
        self.assertEqual(
            [reading["device"] for reading in self.case()["energy"]],
            ["package-0 (intel-rapl:0)", "package-2 (intel-rapl:2)"],
        )

    def test_a_counter_that_resets_gives_nothing(self) -> None:
        """It falls for ever, so that every reading meets a reset."""
        counter = self.zone("0", "package-0")
        self.keep(lambda seconds: self.put(counter, int(1e9 - 1e6 * seconds)))
        self.assertIsNone(self.case().get("joules"))

    def test_the_estimate_needs_no_time(self) -> None:
        """Under three seconds leave no room for the meters' loop."""
        case = self.case("--cpu-watts=50", "--timeout=2.9")
        self.assertAlmostEqual(case["joules"] / case["seconds"], 50)

    def test_an_unknown_power_gives_nothing(self) -> None:
        self.acpi(0, 0xFFFFFFFF // 1000)
        self.assertIsNone(self.case().get("joules"))
