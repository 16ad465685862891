"""Runs a sweep and an evaluation on two Ray nodes. test_ray.py starts it in fresh namespaces."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from battleship.api import launchers
from battleship.cli import main

if [name for _, name in socket.if_nameindex()] != ["lo"] or os.getpid() != 1:
    sys.exit("Ray opens ports to anyone who can reach them, so this needs its own namespaces.")

subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
socket.sethostname("localhost")
os.environ.update(
    RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex()
)
ADDRESS = "127.0.0.1:6379"
START = [Path(sys.executable).with_name("ray"), "start", "--num-cpus=1", "--disable-usage-stats"]
START += ["--node-ip-address=127.0.0.1", "--object-store-memory=80000000"]

# Not pytest's folder: the paths of Ray's sockets must be short.
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"]
    subprocess.run([*START, *head], check=True)
    subprocess.run([*START, f"--address={ADDRESS}"], check=True)
    os.environ["RAY_ADDRESS"] = ADDRESS

    tiny = ["env=small", "network=mlp", "obs=raw", "steps=2048", "validation.games=10"]
    tiny += ["validation.adjust=false", "reward=mine.py:paid"]
    Path("mine.py").write_text("def paid(step):\n    return step.hit - 1.0\n")
    jobs = ["seed=0,1", "init=null,missing", "hydra/launcher=ray", "out=sweep"]
    launch, kept = launchers.launch, []

    def watched(*arguments):
        ours, causes = signal.getsignal(signal.SIGTERM), launch(*arguments)
        kept.append(signal.getsignal(signal.SIGTERM) is ours)  # the one that lets jobs save
        return causes

    launchers.launch = watched
    statuses = [main(["train", "-m", *tiny, *jobs])]
    trainers = [p for p in psutil.process_iter(["cmdline"]) if "api.job" in str(p.info["cmdline"])]
    nodes = {above.pid for p in trainers for above in p.parents() if above.name() == "raylet"}

    checkpoint = min(Path("sweep").glob("*/best.safetensors"))
    scoring = ["evaluate", f"ckpt={checkpoint}", "env=small", "players=[random]", "games=300"]
    statuses += [
        main([*scoring, f"backend={b}", "workers=1", f"out={b}"]) for b in ("ray", "local")
    ]
    Path("outcome.json").write_text(
        json.dumps({"statuses": statuses, "nodes": len(nodes), "handler kept": kept})
    )
