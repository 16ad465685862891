import numpy as np
import pytest

from battleship import Result, Rules, generate_maps
from battleship.arena.duel import race, round_robin, rounds_to_win
from battleship.arena.referee import Game, play_games
from battleship.arena.schedule import Settings
from battleship.cli import main
from battleship.players.names import find_player

RULES = Rules(4, 4, (2, 1))


def winner_shot_by_shot(boards, games, mover, extra_shot):
    boards = [board.fresh() for board in boards]
    while True:
        board = boards[mover]
        y, x = divmod(games[mover].cells[board.turns], RULES.width)
        repeat = any(shot[:2] == (x, y) for shot in board.history)
        hit = board.fire(x, y) != Result.MISS and not repeat
        if board.won:
            return mover
        if not (extra_shot and hit):
            mover = 1 - mover


class Stutter:
    """Scans, and fires at every cell twice."""

    def __init__(self, rules, seed):
        self.turn = -1

    def next_move(self, result):
        self.turn += 1
        return self.turn // 2 % 4, self.turn // 8


@pytest.mark.parametrize("extra_shot", [False, True])
@pytest.mark.parametrize("opponent", [find_player("scan"), Stutter])
def test_the_race_agrees_with_taking_turns(extra_shot, opponent):
    maps = [generate_maps(200, seed, RULES) for seed in (0, 1)]
    games = [play_games(find_player("random"), maps[0]), play_games(opponent, maps[1])]
    rounds = [np.array([rounds_to_win(game, RULES, extra_shot) for game in g]) for g in games]
    winners = [
        winner_shot_by_shot([m[n] for m in maps], [g[n] for g in games], n % 2, extra_shot)
        for n in range(200)
    ]
    assert race(*rounds).tolist() == [1 - 2 * winner for winner in winners]


def test_an_unfinished_game_loses_and_two_are_a_draw():
    never = rounds_to_win(Game(5, False), RULES, False)
    assert race(np.array([never, never, 9]), np.array([9, never, never])).tolist() == [-1, 0, 1]


def test_equal_players_split_the_games_and_the_first_mover_wins_ties():
    scan = find_player("scan")
    (pairing,) = round_robin({"a": scan, "b": scan}, Rules(2, 1, (2,)), 10, Settings()).pairings
    assert (pairing.wins("a").sum(), pairing.wins("b").sum(), pairing.first_mover_wins) == (
        5,
        5,
        10,
    )


def test_a_round_robin_has_every_pair_and_ranks_the_players(capsys):
    options = ["games=60", "env=natural", "extra_shot=true", "workers=1"]
    assert main(["duel", "players=[random,natural,scan]", *options]) == 0
    pairs, standings = capsys.readouterr().out.split("\n\n")
    assert [line.split()[:2] for line in pairs.splitlines()[3:]] == [
        ["random", "natural"],
        ["random", "scan"],
        ["natural", "scan"],
    ]
    assert standings.splitlines()[-1].startswith("random")


def test_one_player_cannot_duel(capsys):
    assert main(["duel", "players=scan"]) == 2
    assert "two players" in capsys.readouterr().err
