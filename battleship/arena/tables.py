"""Evaluations and duels as text."""

from collections.abc import Mapping, Sequence

from battleship.arena.referee import NOT_PLAYED
from battleship.arena.results import Adjustment, Difference, DuelResults, PlayerResults, Results
from battleship.arena.stats import Estimate
from battleship.game.benchmark_returns import BENCHMARKS
from battleship.game.rules import PRESETS, Rules
from battleship.support.console import print_table, say

SHOWN_FAULTS = 3
HELPS = 0.9  # adjusting helps if it leaves less than this share of the SD


def rules_name(rules: Rules) -> str:
    """The nearest preset and what differs from it, as it would be typed after `env=`."""
    name = min(PRESETS, key=lambda preset: len(rules.overrides(PRESETS[preset])))
    return " ".join([name, *rules.overrides(PRESETS[name])])


def _mean(found: Difference | PlayerResults, spec: str = ".2f") -> str:
    return format(Estimate(found.mean, found.ci95[1] - found.mean if found.ci95 else None), spec)


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _trusts_adjusted(results: Results) -> bool:
    return results.adjustment == Adjustment()


def _return(player: PlayerResults, rules: Rules) -> dict[str, str]:
    if not (paid := player.benchmark_return):
        return {}
    spec = ".2f" if BENCHMARKS.get(rules) == "pobax" else ".3f"
    return {"return": _mean(paid, spec)}


def _mistakes(player: PlayerResults, results: Results) -> dict[str, str]:
    row = {"illegal": f"{player.illegal_moves:,}"} if results.illegal == "waste" else {}
    if any(other.unfinished for other in results.players):
        row["unfinished"] = f"{player.unfinished:,}"
    return row


def _print_rows(rows: Sequence[dict[str, str]], names: int = 1) -> None:
    print_table(list(rows[0]), [list(row.values()) for row in rows], names)


def _row(player: PlayerResults, results: Results) -> dict[str, str]:
    row = {
        "player": player.name,
        "mean": _mean(player),
        **({"adjusted": _mean(fair)} if (fair := player.adjusted) else {}),
        **_return(player, results.rules),
        "median": _number(player.median, "g"),
        "min": str(player.min),
        "max": str(player.max),
        "SD": _number(player.std, ".2f"),
        "skew": _number(player.skewness, ".2f"),
    }
    if gap := player.adjusted_difference if _trusts_adjusted(results) else player.difference:
        itself = player.name == results.reference
        row[f"vs {results.reference}"] = "-" if itself else _mean(gap, "+.2f")
    return row | {"ms/move": f"{player.ms_per_move:.3f}"} | _mistakes(player, results)


def print_results(results: Results) -> None:
    """The table, best player first, and then whatever went wrong."""
    files = ", ".join(maps.path for maps in results.maps)
    files = files if len(results.maps) == 1 or len(files) < 40 else f"{len(results.maps)} sets"
    maps = _count(results.players[0].games, "map")
    what = f"{maps} ({files}), env={rules_name(results.rules)}, seed {results.seed}"
    say(f"Turns to win on {what}; ± gives the 95% interval.")
    _say_terms(results)
    ranked = sorted(results.players, key=lambda player: player.mean)
    _print_rows([_row(player, results) for player in ranked])
    _print_adjustment(results)
    _print_by_maps(ranked, [maps.path for maps in results.maps])
    _print_by_game(ranked)
    _print_explanations(ranked)
    _print_faults(results.players, f"counted at {results.max_turns:,} turns")


def _say_terms(results: Results) -> None:
    if results.series:
        say(f"Games come in series of {results.series:,}, and intervals are over such series.")
    if results.illegal == "waste":
        say("illegal: the moves that were no cell. Each cost a turn, and answered miss.")
    if results.players[0].benchmark_return:
        say("return: the benchmark's own score, under its own cap on turns. Higher is better.")


def print_by_rules(results: Mapping[str, Results]) -> None:
    """A row for each player, with its mean under each of several rules."""
    rows: dict[str, dict[str, str]] = {}
    for rules, found in results.items():
        for player in found.players:
            fair = player.adjusted if _trusts_adjusted(found) else None
            row = rows.setdefault(player.name, {"player": player.name})
            row[rules + " (adjusted)" * bool(fair)] = _mean(fair or player)
    say("Mean turns to win under each of the rules:")
    _print_rows(list(rows.values()))


def _print_by_maps(players: Sequence[PlayerResults], names: Sequence[str]) -> None:
    if len(names) < 2:
        return
    columns = [[*p.by_maps, max(p.by_maps, key=lambda part: part.mean)] for p in players]
    by_name = zip([*names, "worst"], *columns, strict=True)
    rows = [[name, *map(_mean, parts)] for name, *parts in by_name]
    print()
    print_table(["maps", *(player.name for player in players)], rows)


def _print_by_game(players: Sequence[PlayerResults]) -> None:
    if not (games := len(players[0].by_game)):
        return
    shown = [n for n in (1, 2, 5, 10, 20, 50, 100) if n < games] + [games]
    rows = [[p.name, *(_mean(p.by_game[n - 1], ".1f") for n in shown)] for p in players]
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
        lead = _mean(verdict.lead)
        noise = "more than noise" if verdict.clear else "within noise: other maps could reverse it"
        say(f"Winner: {verdict.winner}, {lead} turns ahead of {verdict.runner_up}.")
        say(f"The lead is {noise}.")


def _rate(rate: float, interval: tuple[float, float] | None) -> dict[str, str]:
    low, high = interval or (0, 1)
    return {"win rate": f"{rate:.1%}", "95% interval": f"{low:.1%} to {high:.1%}"}


def print_duel(results: DuelResults) -> None:
    """Each pairing's games, then the standings, and then whatever went wrong."""
    games, rows = len(results.pairings[0].outcomes), []
    terms = f"env={rules_name(results.rules)}{' extra_shot=true' * results.extra_shot}"
    terms += f", seed {results.seed}"
    say(f"{_count(games, 'game')} for each pair, {terms}; the first move alternates.")
    _say_terms(results)
    for pairing in results.pairings:
        kinds = {"won": "W", "lost": "L", "drawn": "D"}
        rows.append(
            {"player": pairing.one, "opponent": pairing.other}
            | {title: f"{pairing.outcomes.count(letter):,}" for title, letter in kinds.items()}
            | _rate(pairing.win_rate, pairing.win_rate_ci95)
            | {"first mover won": f"{pairing.first_mover_wins / games:.1%}"}
        )
    _print_rows(rows, names=2)
    players, rows = {player.name: player for player in results.players}, []
    for standing in results.standings:
        player = players[standing.name]
        rows.append(
            {"player": player.name, "fleets": standing.fleets}
            | {"rating": _mean(Difference(standing.rating, standing.rating_ci95), ".0f")}
            | _rate(standing.win_rate, standing.win_rate_ci95)
            | {"mean turns": _mean(player)}
            | _return(player, results.rules)
            | _mistakes(player, results)
        )
    print()
    _print_rows(rows, names=2)
    _print_by_game(results.players)
    for standing in results.standings:
        if faults := standing.fleet_faults:
            print()
            say(f"{standing.name}: no fleet in {len(faults):,} of {games:,} games, so not won.")
            for game, fault in list(faults.items())[:SHOWN_FAULTS]:
                say(f"  game {game}: {fault}")
    _print_faults(results.players, "so not won")
