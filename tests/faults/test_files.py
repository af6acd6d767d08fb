"""A full disk, a closed pipe, and files past the limits."""

import gzip
import os
import resource
import signal
import subprocess
import time
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest

GPUCLI = Path(os.environ["GPU_LIBRARY"]).parent.parent / "bin/gpucli"
TEXT = "wkh ehvw zdb wr nhhs d vhfuhw lv wr whoo qrergb"
WRITERS = [
    "ising generate maxcut --size 50 --out old",
    "ising solve graph --steps 5 --out old",
    "ising solve graph --steps 5 --plot old",
    "optimize solve clauses --steps 5 --out old",
    "optimize solve clauses --steps 5 --plot old",
    "gemm multiply table table --transpose-b --out old",
    "tensor apply exp table --out old",
    "mlp train table --label-column last --hidden 4 --epochs 1 --out old",
    "mlp train table --label-column last --hidden 4 --epochs 1 --plot old",
    "mlp train table --label-column last --members 2 --hidden 4 --epochs 1 --out old",
    "mlp predict network table --out old",
    "cipher model text --out old",
    "cipher solve text --rounds 1 --chains 1 --key-out old",
    "cipher match text --lexicon text --rounds 1 --chains 1 --key-out old",
]
RESUMERS = [
    "ising solve graph --steps 5 --checkpoint old",
    "optimize solve clauses --steps 5 --checkpoint old",
    "mlp train table --label-column last --hidden 4 --epochs 1 --checkpoint old",
    "cipher match text --lexicon text --rounds 1 --chains 1 --checkpoint old",
    "cipher solve text --rounds 1 --chains 1 --checkpoint old",
    "mlp train table --label-column last --members 2 --hidden 4 --epochs 1 --checkpoint old",
]


def gpucli(arguments, folder, before=None):
    command = [GPUCLI, *(arguments.split() if isinstance(arguments, str) else arguments), "--device", "cpu"]
    return subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=60, preexec_fn=before)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    rng = np.random.default_rng(0)
    (tmp_path / "noise").write_text("".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 200)))
    clauses = rng.integers(1, 61, (400, 3)) * rng.choice([-1, 1], (400, 3))
    (tmp_path / "clauses").write_text("p cnf 60 400\n" + "".join(f"{a} {b} {c} 0\n" for a, b, c in clauses))
    (tmp_path / "table").write_text("".join(f"{row / 7} {row % 5 / 3} {row % 2}\n" for row in range(40)))
    assert gpucli("ising generate maxcut --size 50 --out graph", tmp_path).returncode == 0
    assert gpucli("mlp train table --label-column last --hidden 4 --epochs 1 --out network", tmp_path).returncode == 0
    return tmp_path


@pytest.mark.parametrize("command", WRITERS + RESUMERS)
def test_a_write_that_is_cut_short_leaves_the_old_file_and_no_other(command, folder):
    assert gpucli(command, folder).returncode == 0
    old, names = (folder / "old").read_bytes(), set(os.listdir(folder))
    finished = gpucli(command.replace("--epochs 1", "--epochs 2"), folder, with_a_full_disk)
    assert (folder / "old").read_bytes() == old
    assert "old: cannot write it" in finished.stderr
    # A search that has reported its result has lost only its checkpoint.
    assert finished.returncode == (0 if "--checkpoint" in command and not command.startswith("mlp") else 1)
    assert set(os.listdir(folder)) == names
    assert gpucli(command, folder).returncode == 0


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_on_stdout_is_not_mixed_with_the_report(command, folder):
    assert gpucli(command, folder).returncode == 0
    subprocess.run(
        f"{GPUCLI} {command.replace(' old', ' /dev/stdout')} --device cpu >redirected",
        shell=True,
        cwd=folder,
        check=True,
    )
    written, redirected = ((folder / name).read_bytes() for name in ("old", "redirected"))
    if command.startswith(("ising solve", "optimize solve")) and "--plot" in command:  # Its axis is the time taken.
        assert ElementTree.fromstring(redirected).tag == ElementTree.fromstring(written).tag
    else:
        assert redirected == written


@pytest.mark.parametrize("command", WRITERS + RESUMERS)
def test_a_closed_pipe_loses_no_output(command, folder):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [GPUCLI, *command.split(), "--device", "cpu"]
    finished = subprocess.run(arguments, cwd=folder, stdout=writer, stderr=writer, timeout=60)
    os.close(writer)
    assert finished.returncode == 0 and (folder / "old").stat().st_size > 0


def test_a_full_disk_under_the_checkpoint_does_not_lose_the_model(folder):
    train = "mlp train table --label-column last --hidden 4 --epochs 1 --checkpoint state --out /dev/stdout"
    arguments = [GPUCLI, *train.split(), "--device", "cpu"]
    finished = subprocess.run(arguments, cwd=folder, capture_output=True, preexec_fn=with_a_full_disk)
    assert (finished.returncode, finished.stdout) == (0, (folder / "network").read_bytes())
    assert b"state: cannot write it" in finished.stderr


def test_a_model_that_cannot_be_written_is_saved_elsewhere(folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(folder))
    finished = gpucli("mlp train table --label-column last --hidden 4 --epochs 1 --out /dev/full", folder)
    (copy,) = folder.glob("gpucli-*/full")
    assert finished.returncode == 1 and f"saved as {copy}" in finished.stderr
    assert copy.read_bytes() == (folder / "network").read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "ising solve graph --time-limit 50 --checkpoint state --out old.txt",
        "optimize solve clauses --time-limit 50 --checkpoint state --out old.txt",
        "cipher solve noise --time-limit 50 --checkpoint state --key-out old.txt",
        "cipher match text --lexicon text --time-limit 50 --checkpoint state --key-out old.txt",
    ],
)
def test_an_interrupted_search_is_saved_beside_an_earlier_result(command, folder):
    (folder / "old.txt").write_text("finished")
    with subprocess.Popen([GPUCLI, *command.split(), "--device", "cpu"], cwd=folder, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None and not (folder / "state").exists():
            time.sleep(0.01)
        run.send_signal(signal.SIGINT)
    assert (run.returncode, (folder / "old.txt").read_text()) == (130, "finished")
    assert (folder / "old.interrupted.txt").stat().st_size > 0


def with_a_full_disk():
    """A limit on a file's size stands for it. Its signal would end a program that did not guard against it."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def write_huge(path):
    with path.open("wb") as file:
        file.truncate(257 << 30)


def write_bomb(path):
    path.write_bytes(gzip.compress(b"0 " * (1 << 22)) * 200)


def write_long_line(path):
    with path.open("wb") as file:
        file.write(b"1 2\n")
        file.writelines(b"1 " * (1 << 19) for _ in range(257))


def write_many_axes(path):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": (1,) * 65}).encode()
    path.write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + bytes(4))


def write_promise(path):
    np.save(path.with_suffix(".npy"), np.zeros((11111, 1), np.float32))
    path.write_bytes(path.with_suffix(".npy").read_bytes().replace(b"(11111, 1), }    ", b"(11111, 99999), }"))


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (write_huge, "larger than 256.0 GiB"),
        (write_bomb, "250 times its size"),
        (write_long_line, "input:2: the line is longer than 256.0 MiB"),
        (write_many_axes, "more than 64 axes"),
        (write_promise, "cut short"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_little_memory(write, words, folder):
    write(folder / "input")
    for command in ("ising solve input", "tensor show input", "mlp train input"):
        finished = gpucli(f"{command} --threads 1", folder, with_little_memory)
        assert (finished.returncode, words in finished.stderr, "input" in finished.stderr) == (1, True, True), finished
    (folder / "input").unlink()


@pytest.mark.parametrize("kind", ["lp", "mps", "qplib", "opb", "wcnf", "qaplib", "tsplib", "clique"])
@pytest.mark.parametrize(
    ("write", "words"), [(write_huge, "larger than 256.0 GiB"), (write_bomb, "250 times its size")]
)
def test_a_model_past_a_limit_is_refused_in_little_memory(write, words, kind, tmp_path):
    write(tmp_path / "input")
    finished = gpucli(f"optimize solve input --format {kind} --threads 1", tmp_path, with_little_memory)
    (tmp_path / "input").unlink()
    assert (finished.returncode, words in finished.stderr, "input" in finished.stderr) == (1, True, True), finished


def test_a_converted_model_that_is_cut_short_leaves_the_old_file(folder):
    for name in ("old.lp", "old.mps"):
        (folder / name).write_text("old")
        finished = gpucli(f"optimize convert clauses --out {name}", folder, with_a_full_disk)
        assert (finished.returncode, (folder / name).read_text()) == (1, "old")
        assert f"{name}: cannot write it" in finished.stderr


@pytest.mark.parametrize(
    "command",
    [
        "ising eval graph deep",
        "ising solve graph --checkpoint deep",
        "optimize eval clauses deep",
        "optimize solve clauses --checkpoint deep",
        "cipher solve text --checkpoint deep",
        "cipher match deep --lexicon text",
        "cipher translate text --key deep",
        "cipher match text --lexicon text --checkpoint deep",
        "tensor show framed",
    ],
)
def test_deep_json_is_refused(command, folder):
    deep = ('{"names":' + "[" * 500_000 + "]" * 500_000 + "}").encode()
    (folder / "deep").write_bytes(deep)
    (folder / "framed").write_bytes(len(deep).to_bytes(8, "little") + deep)
    finished = gpucli(command, folder)
    assert (finished.returncode, "nested more than 64 deep" in finished.stderr) == (1, True), finished


def test_any_file_name_stays_text_in_a_plot(folder):
    name = os.fsdecode(b'<g>&"\xff\x01\xef\xbf\xbf\xc3\xa9')
    (folder / "graph").rename(folder / name)
    assert gpucli(["ising", "solve", name, "--steps", "5", "--plot", "plot.svg"], folder).returncode == 0
    assert '<g>&"� �é' in "".join(ElementTree.parse(folder / "plot.svg").getroot().itertext())
