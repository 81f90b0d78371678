"""Hosts for a test: namespaces with a name, a network and mounts of their own, which end with the test."""

import subprocess
import unittest
from pathlib import Path

OWN = ["--mount", "--net", "--uts"]
AS_ROOT = ["unshare", "--user", "--map-root-user", *OWN]


def require_namespaces():
    trial = "mount -t tmpfs trial /tmp && ip link add trial type veth"
    tried = subprocess.run(
        ["sh", "-c", '"$@"', "-", *AS_ROOT, "sh", "-c", trial], capture_output=True, text=True
    )
    if tried.returncode:
        raise unittest.SkipTest(f"needs user and network namespaces, and iproute2: {tried.stderr.strip()}")


class Host:
    def __init__(self, test, name, beside=None):
        """Hosts that stand beside one another have the same root user, who can join and enter them."""
        unshare = [*beside.enter, "unshare", *OWN] if beside else AS_ROOT
        holder = subprocess.Popen(
            [*unshare, "sh", "-c", f"hostname {name} && ip link set lo up && echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        test.addCleanup(holder.communicate)
        test.assertEqual(holder.stdout.readline(), b"\n")
        self.pid = holder.pid
        self.enter = ["nsenter", f"--target={self.pid}", "--user", "--preserve-credentials", *OWN]

    def run(self, *words):
        subprocess.run([*self.enter, *map(str, words)], check=True)

    def mount(self, folder, options="size=1m"):
        """Gives this host a disk of its own there, and returns the path by which the test can reach it."""
        folder.mkdir(exist_ok=True)
        self.run("mount", "-t", "tmpfs", "-o", options, "disk", folder)
        return Path(f"/proc/{self.pid}/root{folder}")
