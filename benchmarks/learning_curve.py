"""Draw the README's learning curve from run folders.

python benchmarks/learning_curve.py default=runs/ppo beyond-greedy=runs/beyond --out curve.png
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

SCORE = "validation/adjusted_turns"


def curve(folder: Path, tag: str) -> np.ndarray:
    """The steps and the values of one TensorBoard tag."""
    events = EventAccumulator(str(folder)).Reload().Scalars(tag)
    return np.array([(event.step, event.value) for event in events]).T


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+", help="LABEL=FOLDER")
    parser.add_argument("--out", required=True)
    options = parser.parse_args()
    figure = Figure(figsize=(7, 3.4), layout="tight")
    axes = figure.subplots()
    for label, _, folder in (run.partition("=") for run in options.runs):
        logs = Path(folder, "tensorboard")
        steps, turns = curve(logs, "train/turns")
        full = steps >= 25_000  # the first games to end are the lucky ones
        (line,) = axes.plot(steps[full], turns[full], alpha=0.35, label=f"{label}, in training")
        axes.plot(
            *curve(logs, SCORE),
            "o-",
            color=line.get_color(),
            label=f"{label}, validation",
        )
    density = curve(logs / "baselines/density", SCORE)
    axes.plot(*density, "k--", linewidth=1, label="density, validation")
    axes.set(xlabel="steps", ylabel="mean turns (validation is luck-adjusted)", ylim=(43, 52))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(options.out, dpi=110)


if __name__ == "__main__":
    main()
