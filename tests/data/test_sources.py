import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from gridrun.core.errors import DataError
from gridrun.data.spec.locate import is_data_file, locate

CONTENT = b"the published bytes"
HASH = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A server on loopback with one file, and an empty data folder."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "book.xlsx").write_bytes(CONTENT)
    monkeypatch.setenv("GRIDRUN_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, refusals = [], []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def do_GET(self):
            if refusals:
                return self.send_error(refusals.pop())
            return super().do_GET()

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site")) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        site.requests, site.refusals = requests, refusals
        yield site
        site.shutdown()


@pytest.fixture
def erce(shipped, server):
    """The ERCE dataset, with both addresses on the test's own server."""

    def spec(file="book.xlsx", sha256=HASH, **keys):
        published = {"url": f"http://127.0.0.1:{server.server_port}/{file}", "sha256": sha256}
        return shipped("erce2019", **published, questions=published, **keys)

    return spec


def test_absent_files_are_downloaded_once(erce, server, tmp_path):
    folder = tmp_path / "data" / "erce2019"
    for _ in range(2):
        assert locate(erce(), False) == {
            "path": folder / "peru_grade3.xlsx",
            "questions.path": folder / "peru_grade3_questions.xlsx",
        }
    assert (folder / "peru_grade3.xlsx").read_bytes() == CONTENT
    assert len(server.requests) == 2


def test_a_busy_server_is_asked_again(erce, server):
    server.refusals.append(503)
    assert locate(erce(), False)["path"].read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [{"sha256": "0" * 64}, {"file": "gone.xlsx"}])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(erce, tmp_path, fault):
    with pytest.raises(DataError, match=r"Save http://127\S+ as \S+erce2019.peru_grade3\.xlsx"):
        locate(erce(**fault), False)
    assert not list((tmp_path / "data").rglob("*.*"))


def test_a_changed_file_is_refused_and_not_overwritten(erce, tmp_path):
    path = locate(erce(), False)["path"]
    path.write_bytes(b"edited")
    with pytest.raises(DataError, match=r"not the file that dataset\.sha256 describes"):
        locate(erce(), False)
    assert path.read_bytes() == b"edited"


def test_a_path_replaces_the_published_file(erce, save, tmp_path):
    own = save("a\n1\n", "own.csv")
    assert locate(erce(path=str(own)), False)["path"] == own
    with pytest.raises(DataError, match=r'There is no file .*owm\.csv\. Did you mean "own\.csv"'):
        locate(erce(path=str(tmp_path / "owm.csv")), False)


def test_the_external_file_is_needed_only_to_classify(shipped, save, tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDRUN_DATA", str(tmp_path))
    spec = shipped("enem2018", path=str(save("a\n1\n")))
    assert list(locate(spec, False)) == ["path"]
    with pytest.raises(DataError, match=r"MICRODADOS_ENEM_2017\.csv.*dataset\.external\.path"):
        locate(spec, True)


def test_files_are_told_from_option_names_by_suffix():
    assert is_data_file("~/My survey (1).XLSX")
    assert not is_data_file("erce2019")
