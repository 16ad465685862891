"""A placer deals maps. The rules say what is legal, and a placer what is likely."""

import random
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from battleship.game.board import Board, Ship
from battleship.game.dealing import State, deal_grids, deal_weighted, to_grids
from battleship.game.rules import Rules
from battleship.game.spots import Floats, Grids, boards_at, spots
from battleship.support.errors import BattleshipError
from battleship.support.generators import global_generators_kept
from battleship.support.parts import Part
from battleship.support.seeds import random_below

MANY_TWINS = 8  # with more, random draws hardly ever give each spot of a single fleet one ship


@dataclass(frozen=True, eq=False)
class Placer(ABC):
    """A way to hide the fleet of `rules`."""

    name: str
    rules: Rules

    @abstractmethod
    def deal(self, count: int, state: State) -> Grids:
        """Maps as [map, cell] ship indices. Each advances `state`, from `random_state`."""

    @property
    def is_default(self) -> bool:
        """Whether it deals just as the rules' own placement does."""
        return False


@dataclass(frozen=True, eq=False)
class Unweighted(Placer):
    """`sequential` or `uniform`, by its name: it prefers no spot to another."""

    def deal(self, count: int, state: State) -> Grids:
        rules = self.rules if self.is_default else replace(self.rules, placement=self.name)
        return deal_grids(count, rules, state)

    @property
    def is_default(self) -> bool:
        return self.name == self.rules.placement


@dataclass(frozen=True, eq=False)
class Weighted(Placer):
    """A legal map's chance is in proportion to the product of its ships' weights."""

    weights: Floats  # [spot]; each kind's are scaled to a mean of 1
    contact: float = 1.0  # one more factor, from 0 to 1, for a map in which any ships touch

    def __post_init__(self) -> None:
        table, weights = spots(self.rules), np.asarray(self.weights, dtype=np.float64)
        if weights.shape != table.kinds.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise self._fault("needs a finite weight of 0 or more for each placement")
        if not 0 <= self.contact <= 1:
            raise self._fault(f"needs a contact from 0 to 1, not {self.contact}")
        tops = np.maximum.reduceat(weights, table.starts[:-1])
        if not tops.all():
            raise self._fault(f"gives a ship of {table.lengths[tops.argmin()]} no place")
        weights = weights / tops[table.kinds]
        sizes = np.diff(table.starts)[table.kinds]
        object.__setattr__(self, "weights", weights * sizes / table.per_kind(weights))

    def _fault(self, what: str) -> BattleshipError:
        return BattleshipError(f"placer={self.name} {what}.")

    def deal(self, count: int, state: State) -> Grids:
        return self.deal_counting(count, state)[0]

    def deal_counting(self, count: int, state: State) -> tuple[Grids, int]:
        """The maps, and how many ships were put down on the way."""
        table, used = spots(self.rules), np.flatnonzero(self.weights)
        one_fleet = np.array_equal(table.kinds[used], np.sort(table.ship_kinds))
        if one_fleet and np.bincount(table.ship_kinds).max() > MANY_TWINS:
            fleet = used[table.ship_kinds.argsort(kind="stable").argsort()]
            checked = Board(boards_at(fleet[None], self.rules)[0].ships, self.rules)
            return to_grids([checked]).repeat(count, axis=0), len(used)
        if dealt := deal_weighted(count, self.rules, self.weights, self.contact, state):
            return dealt
        rules = self.rules
        raise self._fault(
            f"cannot deal the fleet {list(rules.fleet)} on a {rules.width}x{rules.height} board: "
            "its ships keep clashing. Use another placer, a larger board or fewer ships"
        )


@dataclass(frozen=True, eq=False)
class FunctionPlacer(Placer):
    """A user's function. It gets those of `rules`, `rng` and `seed` that it names."""

    part: Part

    @global_generators_kept()
    def deal(self, count: int, state: State) -> Grids:
        boards, names = [], self.part.keywords(0, rules=None, rng=None, seed=None)
        for _ in range(count):
            offered = seeded_arguments(self.rules, int(random_below(state, 2**31)))
            with self.part.blamed():
                fleet = self.part.target(**{name: offered[name] for name in names})
            try:
                boards.append(as_board(fleet, self.rules))
            except BattleshipError as error:
                raise self.part.fault(str(error)) from None
        return to_grids(boards) if boards else np.empty((0, self.rules.cells), dtype=np.int8)


def seeded_arguments(rules: Rules, seed: int) -> dict[str, Any]:
    """What a user's code may ask for. The global generators are seeded too, as it may use them."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    return {"rules": rules, "rng": np.random.default_rng(seed), "seed": seed}


def as_board(fleet: Any, rules: Rules) -> Board:
    """What a user's placer returned, as a map. An error's text follows the placer's name."""
    try:
        ships = fleet.ships if isinstance(fleet, Board) else fleet
        return Board([ship if isinstance(ship, Ship) else Ship(*ship) for ship in ships], rules)
    except TypeError:
        raise BattleshipError(f"returned {fleet!r:.60}, not a Board or its ships.") from None
    except BattleshipError as error:
        raise BattleshipError(f"dealt an illegal fleet. {error}") from None
