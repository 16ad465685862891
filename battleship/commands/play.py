"""`battleship play`: the local page, a game in the terminal, or a game as a GIF."""

import secrets
from contextlib import closing, suppress
from dataclasses import dataclass
from threading import Thread
from typing import Annotated

from pydantic import Field

from battleship.compose.flags import load_config
from battleship.game.placers import generate_maps
from battleship.game.rules import Rules
from battleship.support.code import Code
from battleship.support.console import say
from battleship.support.errors import BattleshipError
from battleship.support.files import new_file, user_path, write_atomically
from battleship.web.api import Api
from battleship.web.gif import render_gif
from battleship.web.match import Match, Options
from battleship.web.messages import UnderRules
from battleship.web.replays import SavedGames
from battleship.web.roster import NO_HEATMAP, Roster
from battleship.web.server import HOST, listen, make_server
from battleship.web.terminal import play_in_terminal


@dataclass(frozen=True)
class PlayConfig:
    env: Rules
    port: Annotated[int, Field(ge=0, le=65535)]
    ckpt: list[str]
    players: list[str]
    replay: str | None
    seed: int | None
    terminal: bool
    gif: str | None
    game: Annotated[int, Field(ge=0)] | None
    overwrite: bool
    extra_shot: bool
    code: list[str]
    placer: list[str]

    def __post_init__(self) -> None:
        if self.terminal and (self.gif or self.replay):
            raise BattleshipError("terminal=true plays a new game. Drop it, or gif= and replay=.")
        if self.game is not None and not self.gif:
            raise BattleshipError("game= picks the game for gif=FILE. In the page, pick it there.")
        if self.extra_shot and self.gif:
            raise BattleshipError("A GIF shows one player alone, so drop extra_shot=true.")
        if self.placer and self.gif:
            raise BattleshipError(
                "For a GIF on a placer's map, evaluate with out=, and use replay=."
            )

    @property
    def options(self) -> Options:
        return Options(self.extra_shot, next(iter(self.placer), None))


def _serve(config: PlayConfig, roster: Roster, evaluation: SavedGames | None) -> None:
    with listen(config.port) as listener:
        api = Api(roster, evaluation, config.seed, config.options)
        api.setup(UnderRules())  # so that the page opens at once, or the command fails here
        warm_up = Thread(target=api.warm_up, daemon=True)
        warm_up.start()
        print(f"Open http://{HOST}:{listener.getsockname()[1]}/ (Ctrl-C stops)", flush=True)
        with suppress(KeyboardInterrupt):
            make_server(api).run([listener])
    if warm_up.is_alive():  # to exit in the middle of compiling can crash the interpreter
        print("Finishing the warm-up. Ctrl-C again stops at once.", flush=True)
        warm_up.join()


def _write_gif(config: PlayConfig, name: str, roster: Roster, saved: SavedGames | None) -> None:
    path = new_file(name, config.overwrite)
    if saved:
        saved.name_players(roster)
        player = roster.names[0] if config.ckpt or config.players else saved.players[0]
        game = saved.game(roster, player, game=config.game)
    else:
        number = 1 if config.game is None else config.game
        game = roster.watch(roster.names[0], number, roster.rules)
    write_atomically(path, render_gif(roster, game))
    print(f"Wrote {game.board.turns} turns of {game.player} to {path}")
    if game.note and game.note != NO_HEATMAP:
        say(f"Its heatmap: {game.note}")


def _play_in_terminal(config: PlayConfig, roster: Roster) -> None:
    seed = secrets.randbits(128) if config.seed is None else config.seed
    [fleet] = generate_maps(1, seed, roster.rules, stream="fleet")
    play_in_terminal(Match(roster, roster.names[0], fleet, seed, config.options))


def run(overrides: list[str]) -> None:
    config = load_config("play", PlayConfig, overrides)
    evaluation = SavedGames(user_path(config.replay)) if config.replay else None
    rules = evaluation.rules if evaluation else config.env
    if rules != config.env and any(override.startswith("env") for override in overrides):
        raise BattleshipError(
            f"{config.replay} was played under other rules. Drop env to use them."
        )
    roster = Roster(rules, config.players, config.ckpt, Code.of(config.code), config.placer)
    with closing(roster):
        if config.gif:
            _write_gif(config, config.gif, roster, evaluation)
        elif config.terminal:
            _play_in_terminal(config, roster)
        else:
            _serve(config, roster, evaluation)
