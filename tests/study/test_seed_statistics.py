"""The report's statistics over seeds, on made-up scores whose truth is known."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from battleship import Rules
from battleship.experiments import stats
from battleship.experiments.comparison import GAME, Comparison
from battleship.experiments.runs import Group, Member


def test_the_interquartile_mean_drops_whole_runs_as_rliable_does():
    means = [stats.interquartile_mean(np.array([1, 2, 6, 7, 90.0][:runs])) for runs in (3, 4, 5)]
    assert means == [3, 4, 5]


def test_the_chance_of_improvement_agrees_with_scipy():
    scores, reference = np.random.default_rng(0).integers(40, 50, (2, 30)).astype(float)
    wins = scipy_stats.mannwhitneyu(reference, scores).statistic
    assert stats.probability_of_improvement(scores, reference) == pytest.approx(wins / 900)


def simulate(random, runs, maps, seed_sd, mean=45):
    return mean + random.normal(0, seed_sd, (runs, 1)) + maps + random.normal(0, 7, (runs, 200))


def test_the_seed_deviation_leaves_out_the_maps_and_the_luck():
    random = np.random.default_rng(0)
    turns = simulate(random, 4000, random.normal(0, 5, 200), seed_sd=0.3)
    assert turns.mean(axis=1).std() > 0.55
    assert stats.seed_deviation(turns) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize(("seed_sd", "taste_sd"), [(3, 0), (0, 10)])
def test_the_difference_covers_the_truth_whether_seeds_or_maps_vary(seed_sd, taste_sd):
    random, covered = np.random.default_rng(0), 0
    for _ in range(500):
        one, other = (
            simulate(random, 3, random.normal(0, taste_sd, 200), seed_sd, mean) for mean in (47, 45)
        )
        low, high = stats.difference(one, other)[0].interval
        covered += low <= 2 <= high
    assert 0.93 < covered / 500 < 0.99


@pytest.mark.parametrize("runs", [3, 5, 10])
def test_the_interval_over_seeds_covers_the_true_mean(runs):
    samples = np.random.default_rng(runs).normal(45, 0.4, (3000, runs))
    covered = [low <= 45 <= high for low, high in map(stats.seed_interval, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


@pytest.mark.parametrize("seed_sd", [0, 1, 3])
def test_a_mean_of_three_seeds_is_covered_when_the_maps_vary_too(seed_sd):
    random = np.random.default_rng(seed_sd)
    turns = (simulate(random, 3, random.normal(0, 5, 200), seed_sd) for _ in range(1000))
    assert np.mean([abs(found.mean - 45) < found.margin for found in map(stats.mean, turns)]) > 0.94


def test_the_p_value_is_welchs_when_only_the_seeds_vary():
    one, other = np.array([44, 44.5, 45.2]), np.array([45, 46, 47, 49.0])
    _, p_value = stats.difference(*(each[:, None].repeat(9, axis=1) for each in (one, other)))
    assert p_value == pytest.approx(scipy_stats.ttest_ind(one, other, equal_var=False).pvalue)


def test_holms_correction_of_a_worked_example():
    corrected = stats.holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": 0.9})
    assert corrected == pytest.approx({"a": 0.04, "b": 0.09, "c": 0.09, "d": 0.025, "e": 0.9})


def test_seventeen_groups_that_are_alike_seldom_get_a_star():
    random, starred, uncorrected = np.random.default_rng(0), 0, 0
    groups = [Group(str(n), [Member("", None) for _ in range(5)]) for n in range(17)]
    members = [member for group in groups for member in group.members]
    for _ in range(100):
        games = np.zeros((len(members), 200), GAME)
        games["score"] = simulate(random, len(members), random.normal(0, 5, 200), seed_sd=3)
        rows = Comparison(Rules(), False, groups, dict(zip(members, games, strict=True)), "0").rows
        gaps = [row for row in rows if row["group"] != "0"]
        starred += any(row["significant"] for row in gaps)
        uncorrected += any(abs(row["difference"]) > row["difference_margin"] for row in gaps)
    assert starred <= 7
    assert uncorrected >= 20
