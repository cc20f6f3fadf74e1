"""W&B in sweeps: offline logs read back, and a server on loopback that is there, absent or lost."""

import gzip
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import pandas as pd
import pytest
import sweep_tools
from sweep_tools import (
    QUIET,
    SMALL,
    alone,
    config_of,
    environment,
    results_of,
    run,
    runs_in,
    status_of,
    wandb_records,
)

from rlox.config.compose import compose, resolve
from rlox.config.schema import RunConfig
from rlox.run.experiment import Experiment
from rlox.run.folder import RunFolder
from rlox.run.launch import launch

KEY = "0" * 40
SWITCHES = ("obs_norm", "pnorm", "td_scaling")


def logged(run_dir):
    """The `run` record and the rows of each of a folder's segments, oldest first."""
    for segment in sorted(run_dir.glob("wandb/*run-2*/*.wandb")):
        records = wandb_records(segment)
        rows = [record["history"]["item"] for record in records if record["type"] == "history"]
        # A launch that was killed at once has written nothing.
        yield from [(record["run"], rows) for record in records if record["type"] == "run"][:1]


def module(folder, name, *arguments, **variables):
    command = [sys.executable, "-c", f"import sys, {name}; sys.exit({name}.main())", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment(folder, **variables), capture_output=True, text=True, timeout=300
    )


class Server(BaseHTTPRequestHandler):
    """As much of W&B's API as a run needs. It keeps the steps that it is sent, by run id."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body)
        if self.path.endswith("file_stream"):
            if self.server.is_lost:
                return self.send_error(503)
            if history := request.get("files", {}).get("wandb-history.jsonl"):
                # Lines are written at their offset, over any that are there.
                steps = self.server.steps.setdefault(self.path.split("/")[-2], [])
                steps[history["offset"] :] = [json.loads(row)["step"] for row in history["content"]]
        name = (request.get("variables") or {}).get("name")
        project = {"name": "rlox", "entity": {"name": "us"}}
        data = {
            "viewer": {"id": "1", "entity": "us", "username": "us", "flags": "{}"},
            "upsertBucket": {"bucket": {"id": "1", "name": name, "project": project}, "inserted": True},
            "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []},
        }
        if count := len(self.server.steps.get(name, [])):
            counts = {"historyLineCount": count, "logLineCount": 0, "eventsLineCount": 0}
            texts = {"config": "{}", "summaryMetrics": "{}", "eventsTail": "[]", "wandbConfig": '{"t": 1}'}
            tail = json.dumps([json.dumps({"_step": count - 1})])
            data["model"] = {"bucket": {"id": "1", "name": name, "historyTail": tail, **counts, **texts}}
        answer = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
        server.steps, server.is_lost = {}, False
        server.variables = {"WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}", "WANDB_API_KEY": KEY}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_ablation_gives_16_runs_16_wandb_runs_and_8_rows(tmp_path):
    switches = [f"algo.{name}=true,false" for name in SWITCHES]
    run(tmp_path, "-m", "seed=range(2)", *switches, "steps=2e3", "cluster.jobs=2")
    (sweep,) = (tmp_path / "outputs/sweeps").iterdir()
    names, ids = set(), set()
    for run_dir in runs_in(sweep):
        ((record, rows),) = logged(run_dir)
        config = record["config"]["update"]
        assert config == config_of(run_dir) | {"_wandb": {}}
        assert record["run_group"] == sweep.name
        metrics, episodes = (pd.read_csv(run_dir / f"{name}.csv") for name in ("metrics", "episodes"))
        assert [row["step"] for row in rows] == list(metrics["step"]) == [1000, 2000]
        assert [row["entropy"] for row in rows] == pytest.approx(list(metrics["entropy"]))
        assert [row["episode/return"] for row in rows] == pytest.approx(list(episodes["return"]))
        words = [f"algo.{name}={str(config['algo'][name]).lower()}" for name in SWITCHES]
        assert record["display_name"] == " ".join([*words, f"seed={config['seed']}"])
        names.add((config["seed"], *(config["algo"][name] for name in SWITCHES)))
        ids.add(record["run_id"])
        assert results_of(run_dir) == alone(run_dir, tmp_path)
    assert names == set(product([0, 1], *[[True, False]] * 3))
    assert len(ids) == 16

    assert module(tmp_path, "rlox.analysis.cli", str(sweep), "--max-figures=1").returncode == 0
    assert list(pd.read_csv(sweep / "report/summary.csv")["seeds"]) == [2] * 8


def test_a_job_that_is_extended_killed_and_resumed_keeps_its_id_and_is_synced_once(tmp_path, server):
    command = ["-m", *SMALL, "hydra.sweep.dir=s", "+env.kwargs.fault=kill", "log.checkpoint_seconds=0"]
    run(tmp_path, *command, "steps=200")
    run(tmp_path, *command, "steps=600", code=1)
    (tmp_path / "mended").touch()
    run(tmp_path, *command, "steps=600")
    (run_dir,) = runs_in(tmp_path / "s")
    run_id = status_of(run_dir)["wandb_id"]
    records, segments = zip(*logged(run_dir), strict=True)
    assert {record["run_id"] for record in records} == {run_id}
    episodes = pd.read_csv(run_dir / "episodes.csv")
    expected = episodes.groupby((episodes["step"] - 1) // 100)["return"].mean()
    returns = {row["step"]: row["episode/return"] for rows in segments for row in rows}
    assert list(returns.values()) == pytest.approx(list(expected))

    assert module(tmp_path, "rlox.sweep.sync", "s").returncode != 0
    for count in (1, 0):
        result = module(tmp_path, "rlox.sweep.sync", "s", **server.variables)
        assert f"Uploaded {count} runs" in result.stdout, result.stderr
        assert server.steps == {run_id: [row["step"] for rows in segments for row in rows]}


def test_rows_that_never_reached_wandb_are_logged_by_the_next_launch(tmp_path):
    config = RunConfig.from_values(resolve(compose([*QUIET, "steps=250"])))
    launch(Experiment(config), 250, RunFolder(tmp_path / "r"))
    run(tmp_path, *SMALL, "steps=400", "run_dir=r")
    ((_, rows),) = logged(tmp_path / "r")
    episodes = pd.read_csv(tmp_path / "r/episodes.csv")
    expected = episodes.groupby((episodes["step"] + 99) // 100 * 100)["return"].mean()
    assert {row["step"]: row["episode/return"] for row in rows} == pytest.approx(expected.to_dict())


def test_a_sweep_without_a_key_says_so_before_it_starts(tmp_path):
    assert "needs an API key" in run(tmp_path, "-m", *SMALL, "wandb.mode=online", code=2)
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize("outage", ["none", "from the start", "in mid-run"])
def test_what_an_outage_keeps_from_the_server_is_synced_later(tmp_path, monkeypatch, server, outage):
    wait = 60 if outage == "none" else 3
    impatient = f"import rlox.run.wandb_recorder as recorder; recorder.WAIT_SECONDS = {wait}; "
    monkeypatch.setattr(
        sweep_tools, "RLOX_RUN", [*sweep_tools.RLOX_RUN[:-1], impatient + sweep_tools.RLOX_RUN[-1]]
    )
    server.is_lost = outage == "in mid-run"
    variables = {"WANDB_API_KEY": KEY} if outage == "from the start" else server.variables
    run(tmp_path, *SMALL, "steps=300", "wandb.mode=online", "run_dir=r", **variables)
    status = status_of(tmp_path / "r")
    assert (status["status"], status["steps"]) == ("finished", 300)
    assert bool(server.steps) == (outage == "none")

    server.is_lost = False
    result = module(tmp_path, "rlox.sweep.sync", "r", **server.variables)
    assert result.returncode == 0, result.stderr
    assert server.steps == {status["wandb_id"]: [100, 200, 300]}
