import hashlib
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pooch
import pytest

from fairray.data import downloads
from fairray.data.downloads import RemoteFile, data_folder, obtain, obtain_all
from fairray.errors import InputError

CONTENT = b"the published bytes\n"
FILE = RemoteFile("set/a file.csv", "a file.csv", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    """The published copy of `FILE`, behind a server on loopback."""
    published = tmp_path / FILE.source
    published.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield published
        server.shutdown()


@pytest.fixture
def local(upstream, tmp_path, monkeypatch):
    """Where `FILE` belongs, in a data folder that doesn't exist yet."""
    monkeypatch.setenv("FAIRRAY_DATA", str(tmp_path / "data"))
    return tmp_path / "data" / FILE.path


def refusal(local):
    with pytest.raises(InputError) as caught:
        obtain(FILE)
    assert FILE.url in str(caught.value)
    assert str(local) in str(caught.value)
    return str(caught.value)


def test_a_file_is_downloaded_once_and_then_only_read(upstream, local):
    assert obtain(FILE) == local
    assert local.read_bytes() == CONTENT

    upstream.unlink()
    written = [path.stat().st_mtime_ns for path in (local, local.parent)]
    assert obtain(FILE) == local
    assert [path.stat().st_mtime_ns for path in (local, local.parent)] == written


def test_a_failed_download_says_what_to_put_where(upstream, local):
    upstream.unlink()
    assert "404" in refusal(local)
    assert not list(local.parent.iterdir())


def test_offline_every_missing_file_is_named_at_once(upstream, local):
    upstream.unlink()
    files = [replace(FILE, path=f"set/{name}") for name in "abc"]
    with pytest.raises(InputError) as caught:
        obtain_all(files)
    assert [str(caught.value).count(f" as {data_folder() / each.path}") for each in files] == [
        1
    ] * 3


def test_a_download_with_the_wrong_hash_is_not_kept(upstream, local):
    upstream.write_bytes(b"something else")
    assert "SHA256" in refusal(local)
    assert not list(local.parent.iterdir())


def test_a_present_file_that_differs_is_refused_and_left_alone(local):
    local.parent.mkdir(parents=True)
    local.write_bytes(b"my edits")
    assert "not the published file" in refusal(local)
    assert local.read_bytes() == b"my edits"


def test_a_data_folder_that_cannot_be_made_is_reported(local):
    data_folder().write_text("a file, not a folder")
    assert "FAIRRAY_DATA" in refusal(local)


def test_the_default_folder_is_the_users_cache(monkeypatch):
    monkeypatch.delenv("FAIRRAY_DATA", raising=False)
    assert data_folder() == pooch.os_cache("fairray")
