"""`battleship.win_rate`, on a row of cells where each game's winner can be worked out."""

import pytest

from battleship import BattleshipError, Rules, Ship
from battleship.commands.win_rate import WinRate, win_rate

ROW = Rules(5, 1, (1,))


class FromTheLeft:
    """It needs a new instance for each game, as entrants of the contest may."""

    shots = (0, 1, 2, 3, 4)

    def __init__(self):
        self.todo = list(self.shots)

    def next_move(self, result):
        return self.todo.pop(0), 0


class Repeats(FromTheLeft):
    shots = (0, 0, 1, 2, 3, 4)


class BreaksDown(FromTheLeft):
    shots = (0,)


def hides_at_two(seen):
    return 2 if seen["placing"] else seen["action_mask"].argmax()


def against(opponent, x, policy=hides_at_two, **options):
    return win_rate(
        policy, opponent, 6, rules=ROW, opponent_placer=lambda: [Ship(x, 0, 1)], **options
    )


def test_the_quicker_side_wins_and_the_first_to_fire_wins_a_tie():
    assert against(FromTheLeft, 1) == WinRate(6, 0, 0)
    assert against(FromTheLeft, 2) == WinRate(3, 0, 3)
    assert against(FromTheLeft, 3) == WinRate(0, 0, 6)
    assert against(FromTheLeft, 3, max_turns=2) == WinRate(0, 6, 0)
    assert against(Repeats, 3) == WinRate(3, 0, 3)


def test_faults_of_either_side_are_reported():
    with pytest.warns(UserWarning, match="broke down in 6 games.*IndexError"):
        assert against(BreaksDown, 4).rate == 1
    with pytest.warns(UserWarning, match="lost 6 games"):
        assert against(FromTheLeft, 4, lambda seen: 2).losses == 6
    with pytest.raises(BattleshipError, match="not a whole number"):
        against(FromTheLeft, 4, lambda seen: (2, None))
    with pytest.raises(BattleshipError, match="Did you mean density"):
        against("densty", 4)


def test_an_opponent_may_hide_its_own_fleet():
    def result(x):
        hider = type("Hider", (FromTheLeft,), {"place": lambda self: [Ship(x, 0, 1)]})
        return win_rate(hides_at_two, hider, 6, rules=ROW)

    assert (result(1).rate, result(3).rate) == (1, 0)
    with pytest.warns(UserWarning, match="illegal fleet"):
        assert result(9).rate == 1


def test_a_policy_sees_what_it_saw_in_training_and_is_reset():
    class Policy:
        games = 0

        def reset(self):
            self.games += 1

        def __call__(self, seen):
            assert seen["observation"].shape == (1 + 3, 6, 6)
            return seen["action_mask"].argmax()

    policy, options = Policy(), {"rules": "small", "obs": "grid", "merged": True}
    first, again = (win_rate(policy, "parity", 20, placer="uniform", **options) for _ in range(2))
    assert (policy.games, first.games, first) == (40, 20, again)
    assert first.rate < 0.5


def test_the_interval_is_wilsons():
    assert WinRate(0, 3, 7).interval == pytest.approx((0, 1.96**2 / (10 + 1.96**2)), abs=1e-4)
