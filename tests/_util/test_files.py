import bz2
import gzip
import lzma
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lhc_core import LhcError
from lhc_core._util.files import decode, open_bytes, open_json, read_text


@given(st.text().filter(lambda text: not {"\0", "\ufeff"} & set(text[:4])), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_valid_utf_8_is_never_read_as_anything_else(text, encoding):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize("text", ["", "é", "Ã©", "a" * 9000 + "é", "# coding: cp1252\n±§¤", "€“”" * 50, "日本語 🙂"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_unicode_with_a_byte_order_mark(text, encoding):
    assert decode(("\ufeff" + text).encode(encoding), "f") == text


@pytest.mark.parametrize("text", ["é", "Größe", "a" * 9000 + "é", "5 € – “so”", "±§¤" * 50])
def test_cp1252(text):
    assert decode(text.encode("cp1252"), "f") == text


@pytest.mark.parametrize("data", [b"\x81\x8d", "arm,task".encode("utf-16-le"), "arm,task".encode("utf-16-be")])
def test_other_bytes_are_refused(data):
    with pytest.raises(LhcError, match="Save it as UTF-8"):
        decode(data, "f")


def test_a_home_folder_is_expanded(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.txt").write_text("here")
    assert read_text("~/a.txt") == "here"


@pytest.mark.parametrize("name", ["log", "log.gz", "log.xz"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_known_by_the_content(name, compress):
    (path := Path(name)).write_bytes(compress('{"é": 1}'.encode("utf-16")))
    with open_json(path, name) as text:
        assert text.read() == '{"é": 1}'


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:12] + b"\xff" * 40])
def test_a_damaged_file_is_an_error(compress, damage):
    (path := Path("log")).write_bytes(damage(compress(bytes(range(256)))))
    with pytest.raises(LhcError, match="damaged"), open_bytes(path, "log") as data:
        data.read()
