"""`calib batch`: on this machine's cores, after an interruption, and on a cluster."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import distributed
import numpy as np
import pandas
import polars
import pytest
from numpy.testing import assert_allclose
from samples import FAULTS

import calib
from calib.host import simulate
from calib.host.batch import batch, workers
from calib.host.batch.journal import Journal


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
    kept = sorted(str(path) for path in Path("kept").glob("*/*"))
    assert kept == [f"kept/{unit}/log.csv.{kind}" for unit in "ab" for kind in ("json", "png")]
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
        while first.poll() is None and sum(map(os.path.getsize, Path().glob(".*.resume"))) < 1e5:
            time.sleep(0.01)
        first.send_signal(signal.SIGKILL)
    assert not Path("table.csv").exists()
    Path("logs/000.csv").write_bytes(Path("logs/005.csv").read_bytes())
    Path("logs/005.csv").unlink()
    truth[0] = truth[5]
    assert "Carrying on" in command(*words).stderr
    assert len(list(Path("kept").iterdir())) == 119
    assert_allclose(centers(pandas.read_csv("table.csv")), np.delete(truth, 5, 0), atol=0.4)


def spoilt(rows, how):
    """Of one sensor's columns."""
    rng, rows = np.random.default_rng(0), rows.copy()
    if how == "zeros":
        rows[rng.random(len(rows)) < 0.4] = 0
    elif how == "clipped":
        rows[:, 0] = np.minimum(rows[:, 0], np.quantile(rows[:, 0], 0.76))
    elif how == "spikes":
        is_hit = rng.random(len(rows)) < 0.08
        rows[is_hit] += 20 * np.ptp(rows) * simulate.cap(rng, is_hit.sum(), 180, 0)
    elif how == "dead":
        rows[:] = rows[0]
    return rows


@pytest.mark.parametrize(
    ("model", "columns"), [("ellipsoid", slice(0, 3)), ("mag", slice(0, 3)), ("imu", slice(1, 4))]
)
def test_bad_data_a_dead_sensor_or_a_copy_fails_and_is_not_kept(command, model, columns):
    Path("logs").mkdir()
    for seed, how in enumerate(["good", "fine", "zeros", "clipped", "spikes", "dead", "first"]):
        run = simulate.imu(seed, 2) if model == "imu" else simulate.tumble(seed, 1)
        run.rows[:, columns] = spoilt(run.rows[:, columns], how)
        pandas.DataFrame(run.rows, columns=run.names).to_csv(f"logs/{how}.csv", index=False)
    Path("logs/copy.csv").write_text("Unit 8\r\n" + Path("logs/first.csv").read_text())
    words = ["batch", model, "logs", "-o", "units.csv", "--keep", "kept"]
    command(*words, "--limit", "bad_share=:1")
    report = command(*words, "--strict", status=1).stdout
    table = pandas.read_csv("units.csv").set_index("file").rename(lambda path: Path(path).stem)
    assert table.reason.dropna().to_dict() == {
        "zeros": "bad_data", "clipped": "bad_data", "spikes": "bad_data", "dead": "dead",
        "first": "copy", "copy": "copy",
    }  # fmt: skip
    assert all(table[how][how] > 0.05 * table.rows[how] for how in ("zeros", "clipped", "spikes"))
    assert (
        sorted(map(str, Path("kept").iterdir()))
        == list(table.kept.dropna())
        == ["kept/fine.csv.json", "kept/good.csv.json"]
    )
    assert (
        "yield is 25%" in report
        and "logs/copy.csv: it has the same readings as logs/first" in report
    )


def test_the_summary_is_of_those_that_pass_and_a_table_is_what_its_name_says(command):
    truth = make_logs(5)[:, 0]
    Path("logs/000.csv").rename("logs/" + "long" * 62 + ".csv")
    limit = np.sort(truth)[-2:].mean()
    fleet = batch(
        "ellipsoid", "logs", "units.parquet", {"center_x": (None, limit)}, "kept", plots=True
    )
    assert fleet.spreads["center_x"].mean == pytest.approx(truth[truth < limit].mean(), abs=0.2)
    table = polars.read_parquet("units.parquet")
    assert (
        all(Path(name).exists() for name in table["kept"].drop_nulls())
        and table["kept"].count() == 4
    )
    assert Path("units.fleet.png").exists() and len(list(Path("units.failed").iterdir())) == 1
    assert (
        ".csv or .parquet" in command("batch", "ellipsoid", "logs", "-o", "a.xlsx", status=2).stderr
    )


KILLER = """
import os, builtins
def killing(path, *arguments, usual=builtins.open, **named):
    return os._exit(9) if str(path).endswith("002.csv") else usual(path, *arguments, **named)
builtins.open = killing
"""
BLIND = """
import os
os.path.exists = lambda path, usual=os.path.exists: usual(path) and ".csv" not in str(path)
"""


def test_a_file_that_kills_its_worker_costs_only_its_row(command):
    make_logs(6)
    Path("sitecustomize.py").write_text(KILLER)
    words = [sys.executable, "-m", "calib", "batch", "ellipsoid", "logs", "-o", "t.csv"]
    subprocess.run(words, env=os.environ | {"PYTHONPATH": os.getcwd()}, check=True)
    table = pandas.read_csv("t.csv")
    assert list(table.verdict) == ["pass"] * 2 + ["unreadable"] + ["pass"] * 3
    assert "stopped the worker" in table.message[2]


def test_a_full_disk_gets_a_message(command):
    make_logs(30)
    done = subprocess.run(
        [sys.executable, "-m", "calib", "batch", "ellipsoid", "logs", "-o", "t.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "disk is full" in done.stderr and "Traceback" not in done.stderr


@pytest.fixture
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **settings) as started:
        yield started


def test_a_clusters_own_faults_are_named(command, cluster, monkeypatch):
    make_logs(2)

    def fault():
        with pytest.raises(ValueError) as raised:
            batch("ellipsoid", "logs", "t.csv", cluster=cluster.scheduler_address)
        return str(raised.value)

    with distributed.Client(cluster) as client:
        client.run(exec, BLIND, {})
        assert "cannot see" in fault()
        client.run(exec, "import calib; calib.__version__ = '0.0.1'", {})
        assert "and has 0.0.1" in fault()
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.05)
    monkeypatch.setattr(workers, "_PATIENCE", 1)
    assert "no workers" in fault()


def test_a_cluster_gives_the_same_table_though_a_worker_is_lost(command, cluster, monkeypatch):
    make_logs(80)
    batch("ellipsoid", "logs", "local.csv")
    victims, record = [next(iter(cluster.workers.values())).pid], Journal.record

    def record_and_kill(journal, records):
        record(journal, records)
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(Journal, "record", record_and_kill)
    fleet = batch("ellipsoid", "logs", "far.csv", cluster=cluster.scheduler_address)
    assert not victims
    assert fleet.verdicts == {"pass": 80}
    assert Path("far.csv").read_text() == Path("local.csv").read_text()


def test_just_the_faulty_cells_do_not_pass_and_only_they_are_drawn(command):
    words = (
        "batch",
        "line",
        FAULTS / "cells",
        "--reading",
        "counts",
        "--value",
        "mass",
        "-o",
        "t.csv",
    )
    command(*words, "--plots")
    faulty = sorted(path.name for path in (FAULTS / "cells").glob("cell_*_*"))
    table = pandas.read_csv("t.csv")
    assert [Path(file).name for file in table.file[table.verdict != "pass"]] == faulty
    assert sorted(path.stem for path in Path("t.failed").iterdir()) == faulty and len(faulty) == 7
    assert "halfgain" not in command(*words, "--limit", "gain=0:1").stdout
