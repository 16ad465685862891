"""Evaluations and duels as text."""

from collections.abc import Sequence

from battleship.arena.duel import Tournament
from battleship.arena.referee import NOT_PLAYED
from battleship.arena.results import Adjustment, Interval, PlayerResults, Results
from battleship.arena.stats import Estimate, rate_interval
from battleship.support.console import print_table, say

SHOWN_FAULTS = 3
HELPS = 0.9  # adjusting helps if it leaves less than this share of the SD


def _with_margin(mean: float, interval: Interval, spec: str = ".2f") -> str:
    return format(Estimate(mean, interval[1] - mean if interval else None), spec)


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _trusts_adjusted(results: Results) -> bool:
    return results.adjustment == Adjustment()


def _row(player: PlayerResults, results: Results) -> dict[str, str]:
    row = {
        "player": player.name,
        "mean": _with_margin(player.mean, player.ci95),
        **({"adjusted": _with_margin(fair.mean, fair.ci95)} if (fair := player.adjusted) else {}),
        "median": _number(player.median, "g"),
        "min": str(player.min),
        "max": str(player.max),
        "SD": _number(player.std, ".2f"),
        "skew": _number(player.skewness, ".2f"),
    }
    if gap := player.adjusted_difference if _trusts_adjusted(results) else player.difference:
        itself = player.name == results.reference
        row[f"vs {results.reference}"] = "-" if itself else _with_margin(gap.mean, gap.ci95, "+.2f")
    row["ms/move"] = f"{player.ms_per_move:.3f}"
    if any(other.unfinished for other in results.players):
        row["unfinished"] = f"{player.unfinished:,}"
    return row


def print_results(results: Results) -> None:
    """The table, best player first, and then whatever went wrong."""
    files = ", ".join(maps.path for maps in results.maps)
    files = files if len(results.maps) == 1 or len(files) < 40 else f"{len(results.maps)} sets"
    maps = _count(results.players[0].games, "map")
    say(f"Turns to win on {maps} ({files}), seed {results.seed}; ± gives the 95% interval.")
    _say_series(results.series)
    ranked = sorted(results.players, key=lambda player: player.mean)
    rows = [_row(player, results) for player in ranked]
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    _print_adjustment(results)
    _print_by_maps(ranked, [maps.path for maps in results.maps])
    _print_by_game(ranked)
    _print_explanations(ranked)
    _print_faults(results.players, f"counted at {results.max_turns:,} turns")


def _say_series(series: int | None) -> None:
    if series:
        say(
            f"One instance plays {_count(series, 'game')} in a row. Intervals are over such series."
        )


def _print_by_maps(players: Sequence[PlayerResults], names: Sequence[str]) -> None:
    if len(names) < 2:
        return
    columns = [[*p.by_maps, max(p.by_maps, key=lambda part: part.mean)] for p in players]
    rows = [
        [name, *(_with_margin(part.mean, part.ci95) for part in parts)]
        for name, *parts in zip([*names, "worst"], *columns, strict=True)
    ]
    print()
    print_table(["maps", *(player.name for player in players)], rows)


def _print_by_game(players: Sequence[PlayerResults]) -> None:
    games = len(players[0].by_game)
    shown = [n for n in (1, 2, 5, 10, 20, 50, 100) if n < games] + [games]
    if games:
        rows = [
            [
                p.name,
                *(_with_margin(p.by_game[n - 1].mean, p.by_game[n - 1].ci95, ".1f") for n in shown),
            ]
            for p in players
        ]
        print()
        print_table(["player", *(f"game {n}" for n in shown)], rows)


def _print_adjustment(results: Results) -> None:
    if not (adjustment := results.adjustment):
        return
    print()
    if adjustment.unavailable:
        say(f"There are no adjusted scores, only plain ones. {adjustment.unavailable}")
        return
    placement = f"{results.rules.placement} placement"
    say("mean: the score on these maps, luck included, as the contest counts it.")
    say(f"adjusted: the mean to expect on all maps of {placement}, with the luck taken out.")
    if results.reference:
        kind = "adjusted" if _trusts_adjusted(results) else "plain"
        say(f"vs {results.reference}: the difference in {kind} turns, map by map.")
    if adjustment.odd_maps:
        say(f"These maps plainly don't come from {placement}: {adjustment.odd_maps}.")
        say("The adjusted means don't hold on such maps, so go by the plain ones.")
    for player in results.players:
        if player.too_lucky and player.adjusted:
            gap = player.adjusted.mean - player.mean
            say(
                f"{player.name} is too lucky: it wins {gap:.1f} turns sooner than its shots "
                "deserve, far beyond chance. It seems to know the maps."
            )
        elif player.std is not None and (player.adjusted_std or 0) > HELPS * player.std:
            say(
                f"Adjusting doesn't help for {player.name}: a game's SD goes from "
                f"{player.std:.1f} to {player.adjusted_std:.1f}. Go by its plain mean."
            )


def _print_explanations(players: Sequence[PlayerResults]) -> None:
    rows = [
        [player.name, f"{e.hunting_turns:.2f}", f"{e.finishing_turns:.2f}"]
        + [f"{lost:.2%}" for lost in (e.chance_given_up, e.given_up_hunting, e.given_up_finishing)]
        for player in players
        if (e := player.explanation)
    ]
    if rows:
        print("\nTurns a game, and hit chance given up a shot against the posterior's likeliest")
        print("cell. The posterior here is the fast estimate, not the exact count.")
        turns = ["hunting turns", "finishing turns"]
        print_table(["player", *turns, "given up", "in hunting", "in finishing"], rows)


def _print_faults(players: Sequence[PlayerResults], consequence: str) -> None:
    for player in players:
        if player.unfinished:
            print()
            games = _count(player.games, "game")
            say(f"{player.name}: {player.unfinished:,} of {games} unfinished, {consequence}.")
            played = [fault for fault in player.faults if not fault.what.startswith(NOT_PLAYED)]
            for fault in played[:SHOWN_FAULTS]:
                say(f"  {fault.maps}, map {fault.game}, {fault.what}")
            if player.not_played:
                say(f"  {_count(player.not_played, 'game')} {player.not_played_reason}")
        if output := player.first_output:
            print()
            say(f"{player.name} printed text, which is not shown in full. The first was:")
            say(f"  {output.maps}, map {output.game}, {output.what}")


def print_verdict(results: Results) -> None:
    """Name the winner, and say whether its lead is more than noise."""
    print()
    verdict = results.verdict
    if all(player.unfinished == player.games for player in results.players):
        say("No winner: nobody finished a game.")
    elif verdict is None:
        say(f"Winner: {results.players[0].name}, the only player.")
    elif verdict.lead.mean == 0:
        best = min(player.mean for player in results.players)
        say(f"A tie between {' and '.join(p.name for p in results.players if p.mean == best)}.")
    else:
        lead = _with_margin(verdict.lead.mean, verdict.lead.ci95)
        noise = "more than noise" if verdict.clear else "within noise: other maps could reverse it"
        say(f"Winner: {verdict.winner}, {lead} turns ahead of {verdict.runner_up}.")
        say(f"The lead is {noise}.")


def _rate(rate: Estimate, samples: int) -> tuple[str, str]:
    # With no spread, as after a clean sweep, the t interval would claim certainty.
    usable = rate.interval if rate.margin else None
    low, high = usable or rate_interval(round(rate.mean * samples), samples)
    return f"{rate.mean:.1%}", f"{max(low, 0):.1%} to {min(high, 1):.1%}"


def print_tournament(tournament: Tournament) -> None:
    """Each pairing's win rate, and the standings if there are several."""
    games, series = len(tournament.pairings[0].outcomes), tournament.series or 1
    samples, rows = -(-games // series), []
    for pairing in tournament.pairings:
        wins, losses = int(pairing.wins(pairing.one).sum()), int(pairing.wins(pairing.other).sum())
        rate = tournament.rate(pairing.wins(pairing.one))
        counts = [f"{count:,}" for count in (wins, losses, games - wins - losses)]
        rates = _rate(rate if series > 1 else Estimate(rate.mean, None), samples)
        first = f"{pairing.first_mover_wins / games:.1%}"
        rows.append([pairing.one, pairing.other, *counts, *rates, first])
    say(f"{_count(games, 'game')} for each pair; the first move alternates.")
    _say_series(tournament.series)
    headers = ["player", "opponent", "won", "lost", "drawn", "win rate", "95% interval"]
    print_table([*headers, "first mover won"], rows, names=2)
    if len(rows) > 1:
        ranked = sorted(tournament.players, key=lambda p: -tournament.win_rate(p.name).mean)
        print()
        print_table(
            ["player", "win rate against all", "95% interval", "mean turns"],
            [
                [p.name, *_rate(tournament.win_rate(p.name), samples), _with_margin(p.mean, p.ci95)]
                for p in ranked
            ],
        )
    _print_by_game(tournament.players)
    _print_faults(tournament.players, "so never won")
