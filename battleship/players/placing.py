"""Fleets from users' own code: a strategy's `place()`, or a program that is `placer=cmd:`."""

from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from dataclasses import astuple, dataclass
from typing import Any

from battleship.arena.duel import Fleets
from battleship.arena.journal import Journal
from battleship.arena.mapsets import MapSet
from battleship.arena.referee import BATCH, NOT_PLAYED, Settings
from battleship.arena.spec import SEEDS, PlayerSpec
from battleship.game.board import Board, Ship
from battleship.game.dealing import to_grids
from battleship.game.placer import Placer, State
from battleship.game.placers import PlacerLike, as_placer, generate_maps
from battleship.game.rules import Rules
from battleship.game.spots import Grids
from battleship.game.strategy import describe
from battleship.players.host import call_place
from battleship.players.names import find_player
from battleship.support.console import Progress
from battleship.support.errors import BattleshipError, warn
from battleship.support.seeds import derive_seed, random_below


def each_fleet(
    spec: PlayerSpec, rules: Rules, seeds: Sequence[int], series: int | None = None
) -> Generator[Board | str, None, None]:
    """A fleet for each seed, or why there is none. One instance places the fleets of a series."""
    program: Any = spec(rules, 0) if spec.kind != "object" else None
    with closing(program) if program else nullcontext():
        for index, seed in enumerate(seeds):
            if program and (reason := program.prepare(seed, index % series if series else None)):
                yield f"{NOT_PLAYED}: {reason}"
                continue
            try:
                if program:
                    if index % BATCH == 0:
                        program.hangs = 0  # as when it fires, they count within a chunk
                    fleet: Board | str = program.place()
                else:
                    if index % (series or 1) == 0:
                        player = None  # if the constructor fails, the last series must not go on
                    player = spec(rules, seed) if player is None else player
                    fleet = call_place(player, rules, seed % SEEDS)
            except (Exception, SystemExit) as error:  # one entrant's bug costs it this game alone
                fleet = describe(error)
            spec.refuse_edits(" ".join(spec.words))
            yield fleet


@dataclass(frozen=True, eq=False)
class ProgramPlacer(Placer):
    """`cmd:COMMAND`. Outside a duel, a fleet that it fails to give is an error."""

    spec: PlayerSpec

    def deal(self, count: int, state: State) -> Grids:
        seeds, boards = [int(random_below(state, SEEDS)) for _ in range(count)], []
        with closing(each_fleet(self.spec, self.rules, seeds)) as fleets:
            for number, fleet in enumerate(fleets, start=1):
                if isinstance(fleet, str):
                    raise BattleshipError(f"placer={self.name}, map {number}: {fleet}")
                boards.append(fleet)
        return to_grids(boards)


def find_placer(placer: PlacerLike, rules: Rules, timeout: float | None = None) -> Placer:
    """Anything that `as_placer` takes, or `cmd:COMMAND`."""
    if isinstance(placer, str) and placer.startswith("cmd:"):
        return ProgramPlacer(placer, rules, find_player(placer, timeout=timeout).snapshot())
    return as_placer(placer, rules)


def own_fleets(
    name: str,
    spec: PlayerSpec,
    rules: Rules,
    games: int,
    settings: Settings,
    journal: Journal,
    progress: Progress,
) -> Fleets:
    """An entrant's fleets for a duel. The journal keeps them, as a program may not repeat them.

    Where one fails, a dealt map stands in, so that opponents still play the same number of games.
    """
    depends_on = "fleets", name, spec.fingerprint, spec.timeout, rules, settings.seed
    section = journal.section(games, settings.series, *depends_on, secret=True, user=name)
    fleets: list[Board | str] = [
        item if isinstance(item, str) else Board([Ship(*ship) for ship in item], rules)
        for item in section.kept
    ]
    if fleets:
        warn(f"Going on after an interruption: {len(fleets):,} fleets of {name} are kept.")
    seeds = [derive_seed("fleet", settings.seed, name, game) for game in range(len(fleets), games)]
    with closing(each_fleet(spec, rules, seeds, settings.series)) as placed:
        for fleet in placed:
            stored = fleet if isinstance(fleet, str) else list(map(astuple, fleet.ships))
            section.add(len(fleets), stored)
            fleets.append(fleet)
            progress(f"{name}'s fleets", len(fleets), games)
    faults = {game: fleet for game, fleet in enumerate(fleets) if isinstance(fleet, str)}
    spare = iter(generate_maps(len(faults) + 1, settings.seed, rules, f"stand-ins for {name}"))
    maps = MapSet.of(name, [next(spare) if isinstance(f, str) else f for f in fleets])
    source = f"cmd:{' '.join(spec.words)}" if spec.kind == "program" else "place()"
    return Fleets(source, lambda seat: maps, faults)
