"""Searching for the single fleet that takes a player the most turns.

It is an evolutionary search: a child moves a ship or a cluster of a hard fleet. One game says
little, so a regression pools the games of fleets with parts in common, and picks what to play next.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from battleship.game.dealing import deal_grids
from battleship.game.rules import Rules
from battleship.game.spots import Floats, Ints, mirror_classes, spots, spots_of
from battleship.support.seeds import random_state

BITS = 17  # of a feature's hash
# How far each kind of feature is expected to move the turns, in standard deviations of one game.
SPOT, MIRRORED = 0.05, 0.14
CONTACT, ARRANGEMENT, PAIR, CLUSTER = 0.08, 0.09, 0.06, 0.12
ALL_BUT_ONE, WHOLE = 0.06, 0.12
UNTRIED = 0.2  # the same for all that is unknown about a new child
JITTER = 0.15  # in the guesses for children, at the start, so that surprises get their turn
# A feature's penalty grows with the log of its games, in units of WORN, so that the search leaves
# each family of fleets in time. From the share ROAMING of the games on, it returns to the best.
PENALTY, WORN, ROAMING = 0.12, 300, 0.65
SETTLED = 0.03  # a fleet that is known this well needs no more games
OPTIMISM = 0.7  # a fleet is played if it may be among the hardest, by this many standard errors
REPEATS = 7  # games in a row on one fleet, in the end, of a player whose turns are all chance
MOST_PARENTS, FEWEST_PARENTS = 400, 10  # at the start and at the end
DEALT = 20  # random fleets for each one that the search starts from
PROPOSALS = 6  # moves that are tried for each game
APART = 0.3  # the share that is kept of the moves that bring a ship near no other
FINAL = 0.9  # from this share of the games on, only the best fleets so far are played
MOST_KEPT = 12_000  # fleets, which bounds the time of a fit


def _hash(*parts: NDArray[np.integer | np.bool_] | int) -> NDArray[np.uint64]:
    key = np.zeros(1, dtype=np.uint64)
    for part in parts:
        key = (key + np.asarray(part).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> 32
    return key


def _gaps(one: Ints, other: Ints) -> Ints:
    """The cells of water between boxes: 0 where they touch, and less where they overlap."""
    gaps: Ints = np.maximum(
        one[..., :2] - other[..., :2] - other[..., 2:], other[..., :2] - one[..., :2] - one[..., 2:]
    ).max(axis=-1)
    return gaps


def _neighbours(boxes: Ints, rules: Rules) -> NDArray[np.bool_]:
    """[fleet, ship, ship]: whether the two lie as near as the rules allow, or are the same."""
    return _gaps(boxes[:, :, None], boxes[:, None]) <= (not rules.touching)


def _features(fleets: Ints, rules: Rules) -> csr_array:
    """Hashed features of each [fleet, ship]: where ships lie, and how neighbours lie together."""
    table, rows = spots(rules), np.arange(len(fleets))[:, None]
    ships, mirrored = _hash(0, fleets), _hash(1, mirror_classes(rules)[fleets])
    whole, boxes, kinds = ships.sum(axis=1, keepdims=True), table.boxes[fleets], table.ship_kinds
    # How each [fleet, ship, other ship] lie together, wherever they are and however turned.
    centres, upright = 2 * boxes[..., :2] + boxes[..., 2:], boxes[..., 3:] > 1
    offsets = np.abs(centres[:, :, None] - centres[:, None])
    along, beside = np.moveaxis(np.where(upright[..., None], offsets[..., ::-1], offsets), -1, 0)
    contacts = _hash(2, kinds[:, None], kinds, upright == upright.swapaxes(1, 2))
    arrangements, near = _hash(3, contacts, along, beside), _neighbours(boxes, rules)
    shapes = (near @ arrangements * near).sum(axis=2)  # of each ship with all its neighbours
    owner, one, other = np.triu(near, 1).nonzero()
    clustered = near.sum(axis=2) > 2
    groups = [
        (SPOT, rows, ships),
        (MIRRORED, rows, mirrored),
        (CONTACT, owner, contacts[owner, one, other] + contacts[owner, other, one]),
        (ARRANGEMENT, owner, arrangements[owner, one, other] + arrangements[owner, other, one]),
        (PAIR, owner, _hash(4, ships[owner, one] + ships[owner, other])),
        (CLUSTER, clustered.nonzero()[0], _hash(7, shapes[clustered])),
        (ALL_BUT_ONE, rows, _hash(5, whole - ships)),
        (WHOLE, rows, _hash(6, whole)),
    ]
    flat = [map(np.ravel, np.broadcast_arrays(*group)) for group in groups]
    values, row, keys = map(np.concatenate, zip(*flat, strict=True))
    return csr_array((values, (row, (keys >> 64 - BITS).astype(np.int64))), (len(fleets), 2**BITS))


class FleetSearch:
    """Says which fleets to play, and learns from their turns. A fleet is a row of spots."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self.rules, self._state = rules, random_state("exploit", seed)
        self._rng = np.random.default_rng(self._state)
        # For each fleet, least recently played first: its games, and the sums of its turns and of
        # their squares.
        self._tallies: dict[tuple[int, ...], Floats] = {}

    def _canonical(self, fleets: Ints) -> Ints:
        """With the ships of one length in rising order, so that a fleet has one form."""
        return np.sort(fleets)[:, spots(self.rules).ship_kinds.argsort(kind="stable").argsort()]

    def tell(self, fleets: Ints, turns: Floats) -> None:
        """Note one game on each of these fleets, and fit the regression again."""
        for fleet, taken in zip(map(tuple, fleets.tolist()), turns, strict=True):
            self._tallies[fleet] = self._tallies.pop(fleet, 0) + taken ** np.arange(3.0)
        self._tallies = dict(list(self._tallies.items())[-MOST_KEPT:])
        games, sums, squares = np.array(list(self._tallies.values())).T
        mean = sums.sum() / games.sum()
        unit = np.sqrt(max(squares.sum() / games.sum() - mean**2, 1e-6))
        within = (squares - sums**2 / games).sum() / max((games - 1).sum(), 1)
        self._noise = max(within / unit**2, SETTLED**2 / 2)
        noise = self._noise / games
        self._known = np.array(list(self._tallies))
        features = _features(self._known, self.rules)
        # Ridge regression, in the form with one unknown for each fleet.
        shape, transposed = (len(games), len(games)), features.T
        system = LinearOperator(shape, lambda v: features @ (transposed @ v) + noise * v)
        scaling = LinearOperator(shape, lambda v: v / (noise + UNTRIED**2))
        gains = (sums / games - mean) / unit
        self._weights = transposed @ cg(system, gains, rtol=0.01, maxiter=60, M=scaling)[0]
        self._wear = np.log1p((transposed > 0) @ games / WORN)
        self._known_wear = features @ self._wear
        self._doubts = (1 / noise + 1 / UNTRIED**2) ** -0.5
        # The fit is rough, so a fleet's own games have the last word.
        fitted = features @ self._weights
        self._values = fitted + (gains - fitted) * SETTLED**2 / (SETTLED**2 + noise)

    def hardest(self) -> Ints:
        """The fleet that is most surely hard."""
        fleet: Ints = self._known[(self._values - self._doubts).argmax()]
        return fleet

    def _first_fleets(self, count: int) -> Ints:
        """Random fleets, of which half are picked for having many ships side by side."""
        dealt = spots_of(deal_grids(count * DEALT, self.rules, self._state), self.rules)
        near = _neighbours(spots(self.rules).boxes[dealt], self.rules)
        clustered = np.argsort(-near.sum(axis=(1, 2)))[: count // 2]
        return self._canonical(np.vstack([dealt[clustered], dealt])[:count])

    def _children(self, parents: Ints) -> Ints:
        """Move one ship of each, and keep the legal ones. Moves to a near spot are favoured."""
        table, rng, rows = spots(self.rules), self._rng, np.arange(len(parents))
        ships, margin = rng.integers(parents.shape[1], size=len(rows)), not self.rules.touching
        kinds, children = table.ship_kinds[ships], parents.copy()
        children[rows, ships] = moved = rng.integers(table.starts[kinds], table.starts[kinds + 1])
        gaps = _gaps(table.boxes[moved, None], table.boxes[parents])
        wanted = (gaps.min(axis=1) <= margin) | (rng.random(len(rows)) < APART)
        gaps[rows, ships] = margin
        return children[wanted & (gaps.min(axis=1) >= margin)]

    def _shifted(self, parents: Ints) -> Ints:
        """Move a ship of each with its neighbours, as one piece, and keep the legal fleets."""
        table, rng, rules, count = spots(self.rules), self._rng, self.rules, len(parents)
        boxes, picked = (
            table.boxes[parents],
            (range(count), rng.integers(len(rules.fleet), size=count)),
        )
        piece, pivot = _neighbours(boxes, rules)[picked], boxes[picked][:, None, :2]
        corner, size = boxes[..., :2] - pivot, boxes[..., 2:]
        far = rng.random((count, 1, 1)) < 0.5  # the others move by a cell at most
        flip, turn = (far & (rng.random((count, 1, n)) < 0.5) for n in (2, 1))
        corner = np.where(flip, 1 - corner - size, corner)
        corner, size = (np.where(turn, pair[..., ::-1], pair) for pair in (corner, size))
        anywhere = rng.integers((rules.width, rules.height), size=pivot.shape)
        corner += np.where(far, anywhere, pivot + rng.integers(-1, 2, pivot.shape))
        boxes = np.where(piece[..., None], np.concatenate([corner, size], axis=2), boxes)
        number = {tuple(box): spot for spot, box in enumerate(table.boxes.tolist())}
        found = [number.get(tuple(box), -1) for box in boxes.reshape(-1, 4).tolist()]
        children = np.reshape(found, parents.shape)
        clashes = (_gaps(boxes[:, :, None], boxes[:, None]) < (not rules.touching)).sum(axis=2)
        return children[((children >= 0) & (clashes == 1)).all(axis=1)]

    def ask(self, count: int, progress: float) -> Ints:
        """Up to `count` fleets, one for each game, at the share `progress` of all games."""
        rng, rules = self._rng, self.rules
        if not self._tallies:  # each fleet twice, which shows how random the player is
            return self._first_fleets(-(-count // 2)).repeat(2, axis=0)[:count]
        breadth = round(MOST_PARENTS * (FEWEST_PARENTS / MOST_PARENTS) ** progress)
        penalty = PENALTY * (progress < ROAMING)
        values = self._values - penalty * self._known_wear
        best, weights = np.argsort(-values)[:breadth], self._weights - penalty * self._wear
        again = self._doubts > SETTLED
        fleets, hopes = self._known[again], (values + OPTIMISM * self._doubts)[again]
        if progress < FINAL or not again.any():
            once = self._children(self._known[rng.choice(best, PROPOSALS * count)])
            shifted = self._shifted(self._known[rng.choice(best, PROPOSALS * count // 2)])
            new = np.vstack([once, self._children(once), shifted])
            new = np.unique(self._canonical(new), axis=0)
            new = new[[fleet not in self._tallies for fleet in map(tuple, new.tolist())]]
            fleets = np.vstack([fleets, new])
            guesses = rng.normal(_features(new, rules) @ weights, JITTER * (1 - progress))
            hopes = np.append(hopes, guesses + OPTIMISM * UNTRIED)
        games = max(round(REPEATS * self._noise * (progress if progress < FINAL else 4)), 1)
        return fleets[np.argsort(-hopes)[:count]].repeat(games, axis=0)[:count]
