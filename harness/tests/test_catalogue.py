"""`hetbench data get` against a server on loopback, a user's catalogue, and papers' stand-ins."""

import gzip
import http.server
import io
import signal
import tarfile
import threading

import numpy as np
from support import PATIENCE, Case

TRAIN = "".join(f"{row},{row % 7},{row % 2}\n" for row in range(40)).encode()
FILES = {"/set/train.csv.gz": gzip.compress(TRAIN), "/set/test.csv": b"1,2,0\n3,4,1\n"}
CATALOGUE = """\
[mine]
source = {address}/set
data = train.csv.gz
test = test.csv
rows = 40
test_rows = 2
cols = 2
classes = 2
stand_in = blobs:spread=3
"""
PAPER = """\
algo = kmeans
variant = textbook, single
rows = 30
reps = 1
[ours]
data = mine
[flowers]
data = iris
[claim fast]
says = It is fast
measure = speedup
threshold = 1
subject = single
baseline = textbook
needs = 4 hosts
[figure times]
kind = time
"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        body = server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:5])
        if self.path == server.stalls:
            server.stalled.set()
            server.released.wait(PATIENCE)
        if self.path != server.cuts:
            self.wfile.write(body[5:])

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests = dict(FILES), []
        self.cuts = self.stalls = None
        self.stalled, self.released = threading.Event(), threading.Event()

    def handle_error(self, *_):
        """Clients that hang up are what several tests are about."""


def tar_of(members):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, body in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
    return archive.getvalue()


class Catalogue(Case):
    def setUp(self):
        super().setUp()
        self.server = Server()
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        self.addCleanup(self.server.released.set)
        self.address = f"http://127.0.0.1:{self.server.server_port}"
        self.cache = self.scratch / "new $(cache)"  # so that a curl left running fails the test
        self.environment |= {"HETBENCH_CACHE": str(self.cache), "no_proxy": "*"}
        self.catalogue(CATALOGUE)

    def catalogue(self, text):
        path = self.write("sets/mine.ini", text.format(address=self.address))
        self.environment["HETBENCH_CATALOGUE"] = str(path)

    def cached(self):
        return sorted(
            str(path.relative_to(self.cache)) for path in self.cache.rglob("*") if path.suffix != ".lock"
        )

    def test_a_set_is_fetched_only_when_asked_and_only_once(self):
        self.refused("hetbench data get mine", "fit", "knn", "--data", "mine", "--out", "out", status=3)
        self.assertEqual(self.server.requests, [])
        fetched = self.document("data", "get", "mine")
        self.assertEqual((fetched["rows"], fetched["test_rows"], fetched["classes"]), (40, 2, ["0", "1"]))
        self.assertIn("already", self.hetbench("data", "get", "mine")[1])
        self.assertEqual(self.document("data", "info", "mine"), fetched)
        self.assertEqual(self.server.requests, list(FILES))
        self.assertEqual(self.cached(), ["mine", "mine/test.csv", "mine/train.csv.gz"])

        (self.cache / "mine/test.csv").write_text("1,2,0\n")
        self.assertIn("damaged", self.hetbench("data", "get", "mine")[1])
        self.assertEqual(self.document("data", "info", "mine"), fetched)

    def test_a_bad_download_leaves_nothing(self):
        last = "/set/test.csv"
        for words, files, cuts in [
            ("404", {last: None}, None),
            ("curl: (18)", {}, last),
            ("a web page", {last: b"<!DOCTYPE html>\n<p>Sign in</p>"}, None),
            ("this is 1 by 2, and mine is 2 by 2", {last: b"1,2,0\n"}, None),
            ("cut off", {"/set/train.csv.gz": FILES["/set/train.csv.gz"][:-30]}, None),
            ("3 classes", {"/set/train.csv.gz": TRAIN[:-2] + b"2\n"}, None),
        ]:
            with self.subTest(words):
                self.server.files, self.server.cuts = FILES | files, cuts
                self.refused(words, "data", "get", "mine", status=3)
                self.assertEqual(self.cached(), [])

    def test_a_hash_is_held_against_the_values(self):
        self.catalogue(CATALOGUE + "hash = 0123456789abcdef")
        errors = self.hetbench("data", "get", "mine", status=3)[1]
        self.catalogue(CATALOGUE + "hash = " + errors.split("have the hash ")[1][:16])
        self.assertIn(self.document("data", "get", "mine")["data_hash"], errors)

    def test_an_interrupted_download_leaves_nothing(self):
        self.server.stalls = "/set/test.csv"
        for stop in [signal.SIGINT, signal.SIGKILL]:
            self.server.stalled.clear()
            process = self.start("data", "get", "mine")
            self.assertTrue(self.server.stalled.wait(PATIENCE))
            process.send_signal(stop)
            self.finish(process, -stop)
            self.assertEqual(self.cached(), [])

    def test_two_at_once_fetch_it_once(self):
        self.server.stalls = "/set/test.csv"
        first = self.start("data", "get", "mine")
        self.assertTrue(self.server.stalled.wait(PATIENCE))
        second = self.start("data", "get", "mine")
        self.assertIn("waiting for another download", second.stderr.readline())
        self.server.released.set()
        self.assertEqual(second.wait(PATIENCE), 0)
        self.assertEqual(self.finish(first, 0)[0], self.finish(second, 0)[0])
        self.assertEqual(self.server.requests, list(FILES))

    def test_an_archive_on_a_mirror_gives_only_the_named_files(self):
        self.catalogue(
            "[mine]\nsource = {address}/gone\narchive = v.tgz\ndata = base.fvecs\nrows = 3\ncols = 2"
        )
        vectors = np.array([[2, 0, 0]] * 3, "<i4").tobytes()
        get = ["data", "get", "mine", "--mirror", self.address + "/"]
        self.server.files = {"/v.tgz": tar_of({"v/learn.fvecs": vectors})}
        self.refused("does not hold base.fvecs", *get, status=3)
        self.server.files = {"/v.tgz": tar_of({"v/learn.fvecs": vectors, "v/base.fvecs": vectors})}
        self.assertEqual(self.document(*get)["rows"], 3)
        self.assertEqual(self.cached(), ["mine", "mine/base.fvecs"])

    def test_libsvm_files_are_as_wide_as_the_wider_one(self):
        self.catalogue(CATALOGUE.replace("cols = 2", "cols = 900"))
        self.server.files = dict(zip(FILES, [b"+1 3:1\n-1 899:2\n" * 20, b"1 5:1\n-1 7:1\n"], strict=True))
        self.refused("899 columns, and mine has 900", "data", "get", "mine", status=3)
        self.server.files["/set/test.csv"] = b"1 5:1\n-1 900:1\n"
        self.assertTrue(self.document("data", "get", "mine")["sparse"])

    def test_a_set_without_a_source_lies_beside_its_catalogue(self):
        self.catalogue("[local]\ndata = t.csv\nrows = 40\ncols = 3")
        self.refused("put its files in", "data", "get", "local", status=3)
        self.write("sets/t.csv", TRAIN)
        self.assertEqual(self.document("data", "info", "local")["cols"], 3)
        self.catalogue("[local]\ndata = t.csv\nrows = 39\ncols = 1\nheader = yes\nignore_columns = 1,3")
        self.assertEqual(self.document("data", "info", "local")["rows"], 39)

    def test_bad_catalogues_and_usage_are_refused(self):
        for old, new, words in [
            ("rows = 40", "", "mine.ini:1: [mine] needs data, rows and cols"),
            ("cols", "columns", "mine.ini:7: unknown key 'columns'"),
            ("= test.csv", "= old/test.csv", "mine.ini:4: test: 'old/test.csv'"),
            ("blobs:", "blob:", "not a generator"),
        ]:
            self.catalogue(CATALOGUE.replace(old, new))
            self.refused(words, "data", "get", "mine")
        self.catalogue(CATALOGUE)
        self.refused("not in the catalogue", "data", "get", "mien")
        self.refused("data get NAME", "data", "get", "mine", "--rows", 5)
        self.refused("no such stand-in", "data", "info", "stand-in:iris")
        self.environment["PATH"] = str(self.scratch)
        self.refused("curl is not on the PATH", "data", "get", "mine", status=3)
        self.assertEqual(self.server.requests, [])

    def test_a_paper_names_its_stand_in_until_the_set_is_there(self):
        self.write("paper.ini", PAPER)
        shape = self.document("data", "info", "stand-in:mine")
        self.assertEqual(
            [shape["rows"], shape["test_rows"], shape["cols"], len(shape["classes"])], [40, 2, 2, 2]
        )
        reproduce = ["reproduce", "paper.ini", "--no-ceilings", "--out", "out"]
        run = self.document(*reproduce)
        self.assertEqual(self.server.requests, [])
        self.assertEqual(run["claims"][0]["differs"], ["A generated stand-in takes the place of mine."])
        summary = (self.folder / "out/summary.md").read_text().replace("\\", "")
        self.assertIn("kmeans on stand-in:mine", summary)
        self.assertIn("ours (stand-in), single", summary)
        self.assertIn("ours (stand-in): single", (self.folder / "out/paper-times.gp").read_text())

        self.hetbench("data", "get", "mine")
        run = self.document(*reproduce, "--budget", 0, status=4)
        self.assertEqual({case["dataset"] for case in run["cases"]}, {"mine", "iris"})
        self.assertEqual(run["claims"][0]["differs"], [])
