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

from battleship.cli import main
from battleship.experiments import sweep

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
REWARD = """
import pathlib, psutil
for above in psutil.Process().parents():
    if above.name() == "raylet":
        pathlib.Path(f"node-{above.pid}").touch()
def paid(step, cost=1):
    return step.hit - 1 / cost
"""

# Not pytest's folder: the paths of Ray's sockets must be short.
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    head = ["--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={scratch}"]
    subprocess.run([*START, *head], check=True)
    subprocess.run([*START, f"--address={ADDRESS}"], check=True)
    os.environ["RAY_ADDRESS"] = ADDRESS

    tiny = ["env=small", "network=mlp", "obs=raw", "reward=mine.py:paid", "agent.envs=32"]
    tiny += ["steps=256", "validation.times=1", "validation.games=10", "validation.adjust=false"]
    Path("mine.py").write_text(REWARD)
    jobs = ["reward.cost=1,0", "hydra/launcher=ray", "out=sweep"]  # the second fails on its node
    say, kept = sweep.say, set()

    def watched(line):
        if line.startswith("Finished"):  # the handler that lets jobs save must not be Ray's
            kept.add(signal.getsignal(signal.SIGTERM).__module__ == "battleship.support.signals")
        say(line)

    sweep.say = watched
    statuses = [main(["train", "-m", *tiny, *jobs])]
    nodes = list(Path().glob("node-*"))

    checkpoint = min(Path("sweep").glob("*/best.safetensors"))
    scoring = ["evaluate", f"ckpt={checkpoint}", "env=small", "players=[random]", "games=101"]
    scoring += ["reference=null"]
    statuses += [
        main([*scoring, f"backend={b}", "workers=1", f"out={b}"]) for b in ("ray", "local")
    ]
    Path("outcome.json").write_text(
        json.dumps({"statuses": statuses, "nodes": len(nodes), "handler kept": [*kept]})
    )
