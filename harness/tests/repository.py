"""A test whose folder is a git repository."""

import subprocess

from support import Case


class Repository(Case):
    def setUp(self):
        super().setUp()
        self.environment = {
            name: value for name, value in self.environment.items() if not name.startswith("GIT_")
        }
        self.git("init", "--initial-branch=main")
        self.write(".git/info/exclude", "/tmp/\n/hetbench.db\n/built\n")

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=", *words]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def commit(self, **files):
        """Writes these files, commits everything, and returns the commit."""
        for name, text in files.items():
            self.write(name, str(text))
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", "A change")
        return self.git("rev-parse", "HEAD")
