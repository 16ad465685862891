"""The recipe of baselines/correction.safetensors, the learned part of `champion`.

python benchmarks/learn_correction.py --out runs/correction

It learns by policy gradient from its own games under the contest's rules. A shot's advantage is the
decayed sum of the luck-free errors of a value that learns beside it. Run the same command again to
go on after a stop. At the end, copy correction.safetensors from the folder into baselines/.
"""

import argparse
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from battleship.arena.stats import Estimate
from battleship.baselines.champion import STRENGTH, WEIGHTS
from battleship.belief.placements import Bits, Floats, Ints, Placements, placements
from battleship.game.dealing import WATER, deal_grids
from battleship.game.rules import CONTEST, MISS
from battleship.game.spots import Grids
from battleship.luck import Learner, network, value_for
from battleship.luck.chances import Sampling, sampling_for, shot_chances
from battleship.luck.features import Features, count_features, describe
from battleship.luck.sampling import uniform
from battleship.search.candidates import INPUTS, MOST_CANDIDATES, Inputs, candidates
from battleship.search.hunting import lattice_memo
from battleship.support.files import write_atomically
from battleship.support.jit import kernel
from battleship.support.seeds import random_state

Layers = tuple[network.Array, ...]

WIDTH, BATCH, REPORT = 32, 32, 6400  # units in a layer; games for each update, and for each line
VALUE_RATE = 0.001
DECAY, VALUE_DECAY = 0.8, 0.9  # the lambdas of the advantages and of the value's targets
SHARPNESS = 15.0  # it explores in proportion to the corrected scores to this power
SAMPLES = 64
SIDE, CELLS, FLEET, FEATURES = CONTEST.width, CONTEST.cells, CONTEST.fleet, count_features(CONTEST)
SCALE = CELLS / 10  # `Value.scale`


@kernel
def choose(scores: Floats, cells: Ints, outputs: Floats, state: Bits) -> tuple[int, Floats]:
    """A candidate's row, and the gradient of its log-chance by each logit."""
    odds, total = np.empty(len(cells)), 0.0
    for row, cell in enumerate(cells):
        odds[row] = np.exp(SHARPNESS * STRENGTH * (outputs[row] - outputs[0]))
        odds[row] *= (scores[cell] / scores[cells[0]]) ** SHARPNESS
        total += odds[row]
    mark, chosen = uniform(state) * total, -1
    for row in range(len(cells)):
        chosen += mark >= 0
        mark, odds[row] = mark - odds[row], -odds[row] / total
    odds[chosen] += 1
    return chosen, odds


@kernel
def play(
    table: Placements, sampling: Sampling, grid: Grids, policy: Layers, value: Layers, state: Bits
) -> tuple[int, float, Features, Floats, Inputs, Floats]:
    """One game: its luck, (features, value target) by turn, and (inputs, target) by candidate.

    A candidate's target is its output moved against the advantage, so that the gradient of the
    squared error is the policy gradient.
    """
    results, times = np.zeros(CELLS, np.int8), np.zeros(CELLS, np.int16)
    position, memo, afloat = (
        (results, times, np.full(CELLS, -1, np.int8)),
        lattice_memo(table),
        np.array(FLEET),
    )
    features, values, errors = (
        np.zeros((CELLS + 1, FEATURES), np.float32),
        np.zeros(CELLS + 1),
        np.zeros(CELLS),
    )
    inputs = np.empty((CELLS * MOST_CANDIDATES, INPUTS), np.float32)
    targets, slopes, starts = (
        np.empty(len(inputs)),
        np.empty(len(inputs)),
        np.zeros(CELLS + 1, np.int64),
    )
    found, cover = describe(table, position, memo, features[0])
    values[0], turn, luck = SCALE * network.apply(value, features[:1])[0], 0, 0.0
    while features[turn, 0]:
        scores, cells, rows = candidates(
            table, position, found.chances, found.total, cover, memo, np.int64(SIDE)
        )
        outputs = network.apply(policy, rows)
        chosen, slope = choose(scores, cells, outputs, state)
        starts[turn + 1] = starts[turn] + (len(cells) if len(cells) > 1 else 0)
        for at in range(starts[turn], starts[turn + 1]):
            row = at - starts[turn]
            targets[at], slopes[at] = outputs[row], slope[row]
            for column in range(INPUTS):
                inputs[at, column] = rows[row, column]
        cell, chances, actual = cells[chosen], np.zeros(3), 0
        shot_chances(table, sampling, position, found, cell, np.int64(SAMPLES), state, chances)
        chances[0], times[cell] = 1 - chances[1] - chances[2], turn + 1
        if grid[cell] != WATER:
            afloat[grid[cell]] -= 1
            actual = 1 if afloat[grid[cell]] else 2
        after = np.zeros((3, FEATURES), np.float32)
        for outcome in ((actual + 1) % 3, (actual + 2) % 3, actual):  # the real one stays
            if outcome == actual or abs(chances[outcome]) > 1e-9:
                results[cell] = MISS + outcome
                found, cover = describe(table, position, memo, after[outcome])
        worth = network.apply(value, after)
        expected = chances[0]
        for outcome in range(3):
            expected += chances[outcome] * SCALE * worth[outcome]
        errors[turn], turn = expected - values[turn], turn + 1
        values[turn] = SCALE * worth[actual]
        luck += values[turn] + (actual == 0) - expected
        for column in range(FEATURES):
            features[turn, column] = after[actual, column]
    advantage = error = 0.0
    for step in range(turn - 1, -1, -1):
        advantage, error = DECAY * advantage - errors[step], VALUE_DECAY * error + errors[step]
        values[step] += error
        for at in range(starts[step], starts[step + 1]):
            targets[at] += advantage * slopes[at]
    return (
        turn,
        luck,
        features[:turn],
        values[:turn],
        inputs[: starts[turn]],
        targets[: starts[turn]],
    )


def soap_step(
    arrays: dict[str, NDArray[Any]], name: str, slope: Floats, steps: int, rate: float
) -> None:
    """Adam in the eigenvectors of a layer's gradients, which is SOAP (Vyas and others, 2024)."""
    mean, square = (arrays.setdefault(f"{name}.{key}", np.zeros(slope.shape)) for key in "mv")
    bases = []
    for side, matrix in enumerate((slope, slope.T)):
        spread = arrays.setdefault(f"{name}.spread{side}", np.zeros((len(matrix),) * 2))
        spread += 0.005 * (matrix @ matrix.T - spread)
        bases.append(basis := arrays.setdefault(f"{name}.basis{side}", np.eye(len(matrix))))
        if steps % 20 == 0:
            fresh = np.linalg.eigh(spread)[1]
            overlap = (fresh.T @ basis) ** 2
            basis[:], square[:] = fresh, square @ overlap.T if side else overlap @ square
    left, right = bases
    mean += 0.1 * (slope - mean)
    square += 0.005 * ((left.T @ slope @ right) ** 2 - square)
    size = np.sqrt(square / (1 - 0.995**steps))
    step = left.T @ mean @ right / (size + 0.01 * size.mean() + 1e-20)
    arrays[name] -= rate * left @ step @ right.T


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("runs/correction"))
    parser.add_argument("--games", type=int, default=440_000)
    parser.add_argument("--rate", type=float, default=0.002)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    table, sampling, saved = (
        placements(CONTEST),
        sampling_for(CONTEST),
        options.out / "state.safetensors",
    )
    learner = Learner(value_for(CONTEST))
    arrays = network.fresh_weights(INPUTS, options.seed, WIDTH) | {"updates": np.zeros(1, np.int64)}
    arrays["layer3"][:] = 0  # so it begins as `champion-fast`
    if saved.exists():
        arrays = {name: array.copy() for name, array in load_file(saved).items()}
        learner.restore({name: arrays[f"value.{name}"] for name in learner.state()})
    weights = {name: arrays[name] for name in network.LAYERS}
    layers = tuple(weights.values()), tuple(learner.value.weights[name] for name in network.LAYERS)
    scores, last = [], options.games // BATCH
    for update in range(int(arrays["updates"][0]) + 1, last + 1):
        state = random_state("correction", options.seed, update)
        games = [
            play(table, sampling, grid, *layers, state)
            for grid in deal_grids(BATCH, CONTEST, state)
        ]
        turns, luck, features, values, inputs, targets = zip(*games, strict=True)
        scores += zip(turns, np.subtract(turns, luck), strict=True)
        share = min(2 * (1 - update / last), 1)  # the rates fall to 0 in the second half
        learner.rate = VALUE_RATE * max(share, 0.2)
        for part in range(4):
            learner.step(np.vstack(features[part::4]), np.concatenate(values[part::4]))
        found = network.gradients(
            weights, np.vstack(inputs), np.concatenate(targets, dtype=np.float32)
        )
        for name, slope in found.items():
            soap_step(arrays, name, slope.astype(np.float64), update, options.rate * share)
        if update * BATCH % REPORT == 0 or update == last:
            arrays["updates"][0] = update
            write_atomically(
                saved,
                save(arrays | {f"value.{name}": array for name, array in learner.state().items()}),
            )
            recipe = f"learn_correction.py --games {options.games} --seed {options.seed}"
            write_atomically(options.out / WEIGHTS.name, save(weights, {"recipe": recipe}))
            plain, adjusted = (Estimate.of(column) for column in np.transpose(scores))
            means = f"adjusted {adjusted:.3f}, plain {plain:.2f}"
            print(f"{update * BATCH:,} games, {process_time():.0f} s: {means}", flush=True)
            scores.clear()


if __name__ == "__main__":
    main()
