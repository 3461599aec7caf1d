"""`calib batch`: on this machine's cores, after an interruption, and on a cluster."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed
import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

import calib
from calib.host import batch as batches
from calib.host import simulate
from calib.host.batch import batch


def make_logs(count):
    """And each one's true center."""
    Path("logs").mkdir()
    runs = [simulate.tumble(unit) for unit in range(count)]
    for unit, run in enumerate(runs):
        rows = run.rows + [unit, 0, 0]
        np.savetxt(
            f"logs/{unit:03}.csv", rows, fmt="%.3f", delimiter=",", header="x,y,z", comments=""
        )
    return np.array([run.truth["center"] + np.array([unit, 0, 0]) for unit, run in enumerate(runs)])


def centers(table):
    return table[["center_x", "center_y", "center_z"]].to_numpy()


def test_each_file_gets_a_row_and_a_verdict(command):
    truth = make_logs(4)
    command("fit", "ellipsoid", "logs/000.csv", "--state", "logs/state.cal")
    command("fit", "sphere", "logs/000.csv", "--no-check", "--state", "logs/sphere.cal")
    Path("logs/empty.csv").touch()
    Path("logs/.hidden").touch()
    Path("=short.csv").write_text("x,y,z\n1,2,3\n4,5,7\n")
    limit = f"center_x=:{np.sort(truth[:, 0])[-2:].mean()}"
    for _ in range(2):  # The second time, its own outputs are in the folder.
        done = command(
            "batch", "ellipsoid", "logs", "=short.csv", "logs/001.csv", "missing.csv", "-o",
            "logs/table.csv", "--limit", limit, "--limit", "center_error=0:1",
            "--keep", "logs/kept",
        )  # fmt: skip
    table = pandas.read_csv("logs/table.csv", index_col="file")
    assert "9 files: " in done.stdout and "1 refused, 3 unreadable" in done.stdout
    assert table.verdict["'=short.csv"] == "refused"
    assert "holds a sphere" in table.message["logs/sphere.cal"]
    units = table.loc[[f"logs/{unit:03}.csv" for unit in range(4)]]
    assert_allclose(centers(units), truth, atol=0.3)
    assert list(units.verdict == "fail") == list(truth[:, 0] == truth[:, 0].max())
    assert table.center_x["logs/state.cal"] == pytest.approx(units.center_x.iloc[0])
    assert_allclose(calib.load("logs/kept/002.csv.json").center, centers(units)[2])
    assert not list(Path("logs").glob(".table*"))


def test_a_calibrator_its_pictures_and_units_of_one_name(command):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        command(
            "simulate", "gyro", "--minutes", 0.5, "--seed", ord(folder), "-o", f"{folder}/log.csv"
        )
    command("batch", "gyro", "a", "b", "-o", "table.csv", "--keep", "kept", "--plots")
    assert len(list(Path("kept").glob("*.png"))) == len(list(Path("kept").glob("*.json"))) == 2
    assert pandas.read_csv("table.csv").bias_x.nunique() == 2


def test_mistakes_are_named_and_lose_nothing(command):
    make_logs(2)
    before = Path("logs/000.csv").read_bytes()
    for words in (
        ["-o", "logs/000.csv"],
        ["-o", "t", "--rate", 5],
        ["-o", "t", "--limit", "radius=5"],
    ):
        command("batch", "ellipsoid", "logs", *words, status=2)
    assert Path("logs/000.csv").read_bytes() == before
    mistyped = command("batch", "ellipsoid", "logs", "-o", "t", "--limit", "radios=1:2", status=2)
    assert "no radios" in mistyped.stderr
    assert "2 of 2 files were done" in command("batch", "ellipsoid", "logs", "-o", "t").stderr


def test_a_killed_batch_carries_on_and_redoes_a_file_that_changed(command):
    truth = make_logs(120)
    words = ["batch", "ellipsoid", "logs", "-o", "table.csv", "--keep", "kept", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "calib", *words]) as first:
        while len(list(Path("kept").glob("*.json"))) < 40 and first.poll() is None:
            time.sleep(0.01)
        first.send_signal(signal.SIGKILL)
    assert not Path("table.csv").exists()
    Path("kept/001.csv.json").unlink()
    Path("logs/000.csv").write_bytes(Path("logs/005.csv").read_bytes() + b"\n")
    truth[0] = truth[5]
    assert "Carrying on" in command(*words).stderr
    assert not Path("kept/001.csv.json").exists()
    assert_allclose(centers(pandas.read_csv("table.csv")), truth, atol=0.4)


def test_a_cluster_gives_the_same_table_though_a_worker_is_lost(command, monkeypatch):
    make_logs(80)
    batch("ellipsoid", "logs", "local.csv")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        victims, keep = [next(iter(cluster.workers.values())).pid], batches._keep

        def keep_and_kill(folder, files):
            keep(folder, files)
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)

        monkeypatch.setattr(batches, "_keep", keep_and_kill)
        fleet = batch(
            "ellipsoid", "logs", "far.csv", keep="kept", cluster=cluster.scheduler_address
        )
    assert not victims
    assert fleet.verdicts == {"pass": 80}
    assert Path("far.csv").read_text() == Path("local.csv").read_text()
