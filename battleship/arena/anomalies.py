"""When luck is more than luck: maps that the rules didn't deal, and players that know the maps.

Both tests are far stricter than the table's intervals, since a false alarm is an accusation.
"""

from collections.abc import Sequence
from math import log

import numpy as np
from numpy.typing import NDArray

from battleship.arena.schedule import Record
from battleship.game.dealing import WATER, deal_grids, in_contact
from battleship.game.rules import Rules
from battleship.game.spots import Grids
from battleship.support.seeds import random_state

DEALT, MOST_MAPS = 20_000, 20_000  # the maps to compare with, and the most that are compared
FALSE_ALARM = 1e-5  # for one set of maps
SIGMAS = 5
SURE_SHOT = 0.1  # on odd maps, a player is too lucky only below this share of the expected misses


def _traits(grids: Grids, rules: Rules) -> dict[str, NDArray[np.generic]]:
    """Numbers that habits of placement would shift, each indexed [map, number]."""
    ships = grids.reshape(-1, rules.height, rules.width)
    taken = ships != WATER
    y, x = np.mgrid[: rules.height, : rules.width]
    depth = np.minimum(np.minimum(x, rules.width - 1 - x), np.minimum(y, rules.height - 1 - y))
    across = (ships[:, :, 1:] == ships[:, :, :-1]) & taken[:, :, 1:]
    cells = taken.reshape(len(grids), -1)
    planes = np.stack([depth == 0, depth, x, y], axis=-1).reshape(-1, 4).astype(np.float32)
    sums = cells @ planes
    return {
        "how near the edge ships lie": sums[:, :2],
        "how often ships touch": in_contact(grids, rules)[:, None],
        "which way ships point": across.sum(axis=(1, 2))[:, None],
        "which side of the board ships favour": sums[:, 2:],
        "which cells ships favour": cells,
    }


def map_anomaly(grids: Grids, rules: Rules) -> str | None:
    """How these maps plainly differ from those that the rules deal, if they do.

    A trait counts when its mean is beyond Bernstein's bound, which holds for few maps too.
    """
    grids = grids[:: -(-len(grids) // MOST_MAPS)]
    given = _traits(grids, rules)
    dealt = _traits(deal_grids(DEALT, rules, random_state("suspicion")), rules)
    level = log(2 * sum(numbers.shape[1] for numbers in given.values()) / FALSE_ALARM)
    share = level * (1 / len(grids) + 1 / DEALT)
    for trait, numbers in dealt.items():
        usual = numbers.astype(np.float64)
        mean = usual.mean(axis=0)
        reach = np.maximum(np.abs(usual - mean).max(axis=0), 1)
        bound = np.sqrt(2 * usual.var(axis=0) * share) + 2 / 3 * reach * share
        if (np.abs(given[trait].mean(axis=0, dtype=np.float64) - mean) > bound).any():
            return f"they differ in {trait}"
    return None


def excess_luck(record: Record, grids: Grids, rules: Rules) -> float:
    """The plain mean less the adjusted one, if chance cannot explain it; or else 0."""
    luck = record.turns - np.array(record.adjusted)
    # A few games may hide the spread, and games on one map may share their luck.
    spread = max(luck.std(), rules.cells / 10, 1.5)
    copies = np.unique(grids.view(f"V{rules.cells}"), return_counts=True)[1]
    error = spread * np.sqrt((copies**2).sum()) / len(luck)
    return float(luck.mean()) if abs(luck.mean()) > max(SIGMAS * error, spread / 10) else 0.0


def find_anomalies(
    records: Sequence[Record], grids: Grids, rules: Rules
) -> tuple[str | None, set[str]]:
    """What is odd about the maps, if anything, and the names of the players that are too lucky."""
    excess = {record.name: excess_luck(record, grids, rules) for record in records}
    odd = map_anomaly(grids, rules)
    if not odd and (unlucky := [name for name, turns in excess.items() if turns > 0]):
        odd = f"{unlucky[0]} has worse luck on them than chance allows"
    hits, lucky = sum(rules.fleet), set()
    for record in records:
        # Odd maps make honest players lucky too, but never so that they all but cease to miss.
        sure = record.turns.mean() - hits < SURE_SHOT * (np.mean(record.adjusted) - hits)
        if excess[record.name] < 0 and (sure or not odd):
            lucky.add(record.name)
    return odd, lucky
