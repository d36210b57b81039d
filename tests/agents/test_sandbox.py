"""The guard, tried only against files and listeners that each test sets up."""

import os
import socket
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import lhc_core as lhc
from lhc_core.agents import sandbox as module
from lhc_core.agents.sandbox import Sandbox, require
from tests.support.agents import OracleAgent, agent_study

linux = pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce this cap in the same way")


@pytest.fixture
def box():
    made = Sandbox(seconds=60)
    yield made
    made.close()


@pytest.fixture
def planted():
    """A file that any user could read and write, so that only the sandbox can be what protects it."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "secret.txt").write_text("planted secret")
        file.chmod(0o666)
        file.parent.chmod(0o777)
        yield file


def test_files_last_between_commands_and_episodes_do_not_share_them(box):
    assert box.run("echo kept >a; echo kept >$TMPDIR/b; exit 3") == ("", 3, None)
    assert box.run("cat a $TMPDIR/b").text == "kept\nkept\n"
    other = Sandbox()
    assert other.run("cat a").code
    other.close()


def test_the_users_files_cannot_be_read_or_written_even_through_a_link(box, planted):
    assert "planted secret" not in box.run(f"cat {planted}; ln -s {planted} link; ln -s {planted.parent} d").text
    box.run(f"echo changed >{planted}; echo changed >link; touch {planted.parent}/new")
    assert box.read(["link", "d/secret.txt"]) == ["", ""]
    box.own("", files={"link": "changed", "d/secret.txt": "changed"})
    box.close()
    assert planted.read_text() == "planted secret" and list(planted.parent.iterdir()) == [planted]
    assert planted.stat().st_mode & 0o777 == 0o666


def test_the_users_environment_is_not_passed_on(box, monkeypatch):
    monkeypatch.setenv("PLANTED_KEY", "planted-value")
    printed = box.run("env").text
    assert "HOME=/task" in printed and "planted-value" not in printed


def test_a_listener_on_loopback_cannot_be_reached(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert box.run(f"echo hello >/dev/tcp/127.0.0.1/{port}").code
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
        socket.create_connection(("127.0.0.1", port), timeout=30).close()  # it was there to be reached


def test_time_is_capped():
    box = Sandbox(seconds=2)
    assert box.run("exec >&- 2>&-; sleep 60").stopped == "ran for more than 2 seconds"
    box.close()


def test_output_is_capped(box):
    output = box.run("head -c 5000000 /dev/zero")
    assert "printed more than" in output.stopped and len(output.text) <= module.OUTPUT


@linux
def test_one_process_and_one_file_are_capped(box):
    assert "MemoryError" in box.run(f"python3 -I -S -c 'bytearray({module.MEMORY})'").text
    assert box.run(f"head -c {module.FILE_SIZE + 1} /dev/zero >big").code


@pytest.mark.parametrize(
    ("cap", "value", "command", "words"),
    [
        ("PROCESSES", 12, "for i in $(seq 14); do sleep 50 & done; wait", "processes"),
        ("DISK", 1 << 20, "for i in 1 2 3; do head -c 500000 /dev/zero >$i; done; sleep 50", "disk"),
        (
            "MEMORY",
            100 << 20,
            "for i in 1 2 3; do python3 -I -S -c 'import time; a = b\"x\" * 40_000_000; time.sleep(50)' & done; wait",
            "memory",
        ),
    ],
)
def test_totals_are_capped(box, monkeypatch, cap, value, command, words):
    monkeypatch.setattr(module, cap, value)
    assert words in box.run(command).stopped


@linux
def test_no_process_outlives_its_command(box):
    before = set(psutil.Process().children(recursive=True))
    assert box.run("setsid bash -c 'sleep 0.3; touch late' >/dev/null 2>&1 &").code == 0
    assert box.run("sleep 0.6; ls").text == ""
    assert set(psutil.Process().children(recursive=True)) <= before


def test_the_scratch_folder_is_removed_however_it_was_locked(monkeypatch, planted):
    monkeypatch.setattr(tempfile, "tempdir", str(planted.parent))
    box = Sandbox()
    assert box.run("mkdir -p a/b; touch a/b/c; chmod 000 a/b a . $TMPDIR").code == 0
    box.close()
    assert os.listdir(planted.parent) == [planted.name]  # noqa: PTH208


@linux
def test_without_a_sandbox_those_environments_refuse_to_start(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    endpoint.script = OracleAgent()
    for name in ("db", "os", "code", "documents"):
        with pytest.raises(lhc.LhcError, match=rf"{name}: runs what a model writes.*apt install bubblewrap"):
            lhc.horizon(agent_study(endpoint, name), out=name)
    assert not endpoint.requests
    assert lhc.horizon(agent_study(endpoint, ["web", "embodied"]), out="light").outcomes["success"].all()


@linux
def test_a_sandbox_that_cannot_start_gives_its_reason(monkeypatch, planted):
    (broken := planted.parent / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no user namespaces' >&2; exit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(planted.parent))
    with pytest.raises(lhc.LhcError, match=r"no user namespaces.*allow it unprivileged user namespaces"):
        require(["bash"], field="os")


def test_a_missing_program_is_named():
    with pytest.raises(lhc.LhcError, match="needs no-such-program in the sandbox"):
        require(["python3", "no-such-program"], field="code")
