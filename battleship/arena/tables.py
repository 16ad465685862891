"""Evaluations and duels as lines and tables."""

from collections.abc import Iterator, Mapping, Sequence

from battleship.arena.referee import NOT_PLAYED
from battleship.arena.results import (
    Adjustment,
    Difference,
    DuelResults,
    Interval,
    PlayerResults,
    Results,
    trained_on_note,
)
from battleship.arena.stats import Estimate
from battleship.game.benchmark_returns import BENCHMARKS
from battleship.game.rules import PRESETS, Rules
from battleship.support.tables import Block, Table

SHOWN_FAULTS = 3
HELPS = 0.9  # adjusting helps if it leaves less than this share of the SD
GAP = ""


def rules_name(rules: Rules) -> str:
    """The nearest preset and what differs from it, as it would be typed after `env=`."""
    name = min(PRESETS, key=lambda preset: len(rules.overrides(PRESETS[preset])))
    return " ".join([name, *rules.overrides(PRESETS[name])])


def _mean(found: Difference | PlayerResults, spec: str = ".2f") -> str:
    return format(Estimate(found.mean, found.ci95[1] - found.mean if found.ci95 else None), spec)


def _number(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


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


def _row(player: PlayerResults, results: Results) -> dict[str, str]:
    row = {"player": player.label, "mean": _mean(player)}
    if player.adjusted and _trusts_adjusted(results):
        row["adjusted"] = _mean(player.adjusted)
    row |= {
        **_return(player, results.rules),
        "median": _number(player.median, "g"),
        "min": str(player.min),
        "max": str(player.max),
        "SD": _number(player.std, ".2f"),
        "skew": _number(player.skewness, ".2f"),
    }
    if results.reference:
        gap = player.adjusted_difference if _trusts_adjusted(results) else player.difference
        compared = player.name != results.reference
        row[f"vs {results.reference}"] = _mean(gap, "+.2f") if gap and compared else "-"
    return row | {"ms/move": f"{player.ms_per_move:.3f}"} | _mistakes(player, results)


def evaluation_blocks(results: Results) -> Iterator[Block]:
    """The table, best player first, and then whatever went wrong."""
    files = ", ".join(maps.path for maps in results.maps)
    files = files if len(results.maps) == 1 or len(files) < 40 else f"{len(results.maps)} sets"
    maps = _count(results.players[0].games, "map")
    what = f"{maps} ({files}), env={rules_name(results.rules)}, seed {results.seed}"
    yield f"Turns to win on {what}; ± gives the 95% interval."
    yield from _terms(results)
    ranked = sorted(results.players, key=lambda player: (player.trained_on > 0, player.mean))
    yield Table.of([_row(player, results) for player in ranked])
    yield from _adjustment(results)
    yield from _by_maps(ranked, [maps.path for maps in results.maps])
    yield from _by_game(ranked)
    yield from _explanations(ranked)
    yield from _faults(results.players, f"counted at {results.max_turns:,} turns")


def _terms(results: Results) -> Iterator[str]:
    if results.series:
        yield f"Games come in series of {results.series:,}, and intervals are over such series."
    if results.illegal == "waste":
        yield "illegal: the moves that were no cell. Each cost a turn, and answered miss."
    if results.players[0].benchmark_return:
        yield "return: the benchmark's own score, under its own cap on turns. Higher is better."
    yield from (trained_on_note(player) for player in results.players if player.trained_on)


def by_rules_blocks(results: Mapping[str, Results]) -> Iterator[Block]:
    """A row for each player, with its mean under each of several rules."""
    rows: dict[str, dict[str, str]] = {}
    for rules, found in results.items():
        for player in found.players:
            fair = player.adjusted if _trusts_adjusted(found) else None
            row = rows.setdefault(player.name, {"player": player.name})
            mark = " (trained on these maps)" if player.trained_on else ""
            row[f"{rules} (adjusted)" if fair else rules] = _mean(fair or player) + mark
    yield "Mean turns to win under each of the rules:"
    yield Table.of(list(rows.values()))


def _by_maps(players: Sequence[PlayerResults], names: Sequence[str]) -> Iterator[Block]:
    if len(names) > 1:
        columns = [[*p.by_maps, max(p.by_maps, key=lambda part: part.mean)] for p in players]
        by_name = zip([*names, "worst"], *columns, strict=True)
        rows = [[name, *map(_mean, parts)] for name, *parts in by_name]
        yield GAP
        yield Table(["maps", *(player.label for player in players)], rows)


def _by_game(players: Sequence[PlayerResults]) -> Iterator[Block]:
    if games := len(players[0].by_game):
        shown = [n for n in (1, 2, 5, 10, 20, 50, 100) if n < games] + [games]
        rows = [[p.label, *(_mean(p.by_game[n - 1], ".1f") for n in shown)] for p in players]
        yield GAP
        yield Table(["player", *(f"game {n}" for n in shown)], rows)


def _adjustment(results: Results) -> Iterator[str]:
    if not (adjustment := results.adjustment):
        return
    yield GAP
    if adjustment.unavailable:
        yield f"There are no adjusted scores, only plain ones. {adjustment.unavailable}"
        return
    placement = f"{results.rules.placement} placement"
    yield "mean: the score on these maps, luck included, as the contest counts it."
    if not adjustment.odd_maps:
        yield f"adjusted: the mean to expect on all maps of {placement}, with the luck taken out."
    if results.reference:
        kind = "adjusted" if _trusts_adjusted(results) else "plain"
        yield f"vs {results.reference}: the difference in {kind} turns, map by map."
    if adjustment.odd_maps:
        yield f"These maps plainly don't come from {placement}: {adjustment.odd_maps}."
        yield "Adjusted means don't hold on such maps, so the table has only the plain ones."
    for player in results.players:
        if player.too_lucky and player.adjusted:
            gap = player.adjusted.mean - player.mean
            yield (
                f"{player.name} is too lucky: it wins {gap:.1f} turns sooner than its shots "
                "deserve, far beyond chance. It seems to know the maps."
            )
        elif player.std is not None and (player.adjusted_std or 0) > HELPS * player.std:
            yield (
                f"Adjusting doesn't help for {player.name}: a game's SD goes from "
                f"{player.std:.1f} to {player.adjusted_std:.1f}. Go by its plain mean."
            )


def _explanations(players: Sequence[PlayerResults]) -> Iterator[Block]:
    found = {player.label: player.explanation for player in players if player.explanation}
    if not found:
        return
    rows = [
        {
            "player": name,
            "hunting turns": f"{each.hunting_turns:.2f}",
            "finishing turns": f"{each.finishing_turns:.2f}",
            "lost hunting": _number(each.lost_hunting, "+.2f"),
            "lost finishing": _number(each.lost_finishing, "+.2f"),
            "luck": _number(each.luck, "+.2f"),
            "given up": f"{each.chance_given_up:.1%}",
            "in hunting": f"{each.given_up_hunting:.1%}",
            "in finishing": f"{each.given_up_finishing:.1%}",
        }
        for name, each in found.items()
    ]
    yield GAP
    yield Table.of(rows)
    if pars := [each.par for each in found.values() if each.par is not None]:
        yield f"lost, luck: in turns a game. Added to the par of {pars[0]:.2f}, they give the mean."
    if reasons := [each.ungraded for each in found.values() if each.ungraded]:
        yield f"The shots are not graded in turns. {reasons[0]}"
    yield "given up: the likeliest cell's hit chance less a shot's own, by the fast estimate."


def _faults(players: Sequence[PlayerResults], consequence: str) -> Iterator[str]:
    for player in players:
        if player.unfinished:
            games = _count(player.games, "game")
            yield GAP
            yield f"{player.name}: {player.unfinished:,} of {games} unfinished, {consequence}."
            played = [fault for fault in player.faults if not fault.what.startswith(NOT_PLAYED)]
            for fault in played[:SHOWN_FAULTS]:
                yield f"  {fault.maps}, map {fault.game}, {fault.what}"
            if player.not_played:
                yield f"  {_count(player.not_played, 'game')} {player.not_played_reason}"
        if output := player.first_output:
            yield GAP
            yield f"{player.name} printed text, which is not shown in full. The first was:"
            yield f"  {output.maps}, map {output.game}, {output.what}"


def verdict_blocks(results: Results) -> Iterator[str]:
    """Name the winner, and say whether its lead is more than noise."""
    yield GAP
    verdict, ranked = results.verdict, [p for p in results.players if not p.trained_on]
    if not ranked:
        yield "No winner: every player trained on these maps."
    elif all(player.unfinished == player.games for player in ranked):
        yield "No winner: nobody with a rank finished a game."
    elif verdict is None:
        yield f"Winner: {ranked[0].name}, the only player with a rank."
    elif verdict.lead.mean == 0:
        best = min(player.mean for player in ranked)
        yield f"A tie between {' and '.join(p.name for p in ranked if p.mean == best)}."
    else:
        lead = _mean(verdict.lead)
        noise = "more than noise" if verdict.clear else "within noise: other maps could reverse it"
        yield f"Winner: {verdict.winner}, {lead} turns ahead of {verdict.runner_up}."
        yield f"The lead is {noise}."


def _rate(rate: float | None, interval: Interval) -> dict[str, str]:
    low, high = interval or (0, 1)
    shown = "-" if rate is None else f"{low:.1%} to {high:.1%}"
    return {"win rate": _number(rate, ".1%"), "95% interval": shown}


def duel_blocks(results: DuelResults) -> Iterator[Block]:
    """Each pairing's games, then the standings, and then whatever went wrong."""
    games, rules = len(results.pairings[0].outcomes), rules_name(results.rules)
    terms = f"env={rules} extra_shot=true" if results.extra_shot else f"env={rules}"
    terms += f", seed {results.seed}"
    yield f"{_count(games, 'game')} for each pair, {terms}; the first move alternates."
    yield from _terms(results)
    players, rows = {player.name: player for player in results.players}, []
    for pairing in results.pairings:
        row = {"player": players[pairing.one].label, "opponent": players[pairing.other].label}
        if pairing.win_rate is not None:
            for title, letter in {"won": "W", "lost": "L", "drawn": "D"}.items():
                row[title] = f"{pairing.outcomes.count(letter):,}"
            row |= _rate(pairing.win_rate, pairing.win_rate_ci95)
            row["first mover won"] = f"{pairing.first_mover_wins / games:.1%}"
        rows.append(row)
    yield Table.of(rows, names=2)
    rows = []
    for standing in results.standings:
        player = players[standing.name]
        row = {"player": player.label, "fleets": standing.fleets, "rating": "-"}
        if standing.rating is not None:
            row["rating"] = _mean(Difference(standing.rating, standing.rating_ci95), ".0f")
        row |= _rate(standing.win_rate, standing.win_rate_ci95) | {"mean turns": _mean(player)}
        rows.append(row | _return(player, results.rules) | _mistakes(player, results))
    yield GAP
    yield Table.of(rows, names=2)
    yield from _by_game(results.players)
    for standing in results.standings:
        if faults := standing.fleet_faults:
            yield GAP
            yield f"{standing.name}: no fleet in {len(faults):,} of {games:,} games, so not won."
            for game, fault in list(faults.items())[:SHOWN_FAULTS]:
                yield f"  game {game}: {fault}"
    yield from _faults(results.players, "so not won")
