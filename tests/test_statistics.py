from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binom, binomtest, sem, t
from sklearn.metrics import roc_curve, top_k_accuracy_score

from benchmarks import calibration
from facecr_core import load_dataset, run
from facecr_core.evaluation import metrics
from facecr_core.evaluation.statistics import accuracy_interval, holm, paired_p, sign_flip_p

RUNS = 600


def at_most(share):
    """The limit that so few runs keep to 99 times in 100, if this is the true share."""
    return binom.ppf(0.99, RUNS, share) / RUNS


@pytest.mark.parametrize("protocol", ["ORL, 2 train", "ORL, 5 train, block 30%", "Yale B, 2 train", "FERET, 1 train"])
def test_on_real_answers_intervals_cover_and_tests_rarely_cry_wolf(protocol, request):
    if not protocol.startswith("ORL"):
        request.getfixturevalue("real_data")
    case = calibration.PROTOCOLS[protocol]
    answers = calibration.answers_of(case._replace(spec=case.spec | {"size": (32, 28)}), splits=20)
    found = [calibration.intervals(answers, repeats, RUNS) for repeats in (1, 2, 10)]
    assert all(1 - each.coverage <= at_most(0.07) and each.excess <= 1.6 for each in found)
    assert all((more.widths <= 1.5 * fewer.widths).all() for fewer, more in combinations(found, 2))
    for repeats, swapped in [(1, "person"), (2, "both"), (5, "person"), (10, "split")]:
        assert calibration.leads_found(answers, 1, repeats, swapped, RUNS) <= at_most(0.06)
    assert calibration.leads_found(answers, 1, 10, runs=100) > 0.8


def test_more_repeats_on_yale_b_do_not_blow_the_interval_up(real_data):
    faces = load_dataset(real_data / "mat/YaleB_32x32.mat")
    spec = {"methods": ["crc_rls"], "split": {"train_per_person": 2}}
    for repeats in (1, 2, 5, 10, 30):
        _, low, high = run(spec | {"repeats": repeats}, faces).rows[0].score
        assert 44 < low < 54 < high < 68 and high - low < 18


def test_the_variance_is_that_of_leaving_out_each_person_and_each_repeat():
    random = np.random.default_rng(0)
    counts = np.full((12, 30), 8.0)
    differences = random.integers(-2, 4, counts.shape) + random.integers(-3, 4, (12, 1)) * 1.0
    by_person, by_repeat = (sem(differences.mean(axis=axis) / 8) ** 2 for axis in (0, 1))
    freedom = (by_person + by_repeat) ** 2 / (by_person**2 / 29 + by_repeat**2 / 11)
    expected = 2 * t.sf(abs(differences.mean() / 8) / (by_person + by_repeat) ** 0.5, freedom)
    assert paired_p(differences, counts) == pytest.approx(expected)


def leads(totals, seed=0):
    """Differences and counts for 40 people with 5 images each, where a method wins so many images in each repeat."""
    random = np.random.default_rng(seed)
    won = np.array([random.permutation(200) < total for total in totals]).reshape(-1, 40, 5).sum(axis=2, dtype=float)
    return won, np.full_like(won, 5)


@pytest.mark.parametrize("totals", [(38, 57), (45, 63), (29, 46), (25, 39), (30, 45, 60)])
def test_a_large_lead_in_every_repeat_is_real_though_its_size_varies(totals):
    assert paired_p(*leads(totals)) < 0.01


def test_repeats_that_disagree_show_no_lead():
    differences, counts = leads((90, 30))
    differences[1] *= -1
    assert sign_flip_p(differences.sum(axis=0)) < 0.001
    assert paired_p(differences, counts) > 0.3


@pytest.mark.parametrize("repeats", [2, 3, 5])
def test_a_larger_lead_gets_a_smaller_p(repeats):
    noise = np.random.default_rng(repeats).integers(-2, 3, (repeats, 40))
    p = [paired_p(noise - noise.mean() + lead, np.full(noise.shape, 5.0)) for lead in (0.1, 0.2, 0.4, 0.6)]
    assert (np.diff(p) < 0).all()


@pytest.mark.parametrize("repeats", [1, 2, 20])
def test_identical_repeats_give_the_sign_test_of_one(repeats):
    differences = np.tile(np.repeat([1.0, -1, 0], [15, 5, 20]), (repeats, 1))
    assert paired_p(differences, np.full_like(differences, 5), False) == pytest.approx(binomtest(15, 20).pvalue)


def test_with_one_image_each_the_interval_is_clopper_pearsons():
    right = (np.arange(2000) < 1700)[None] * 1.0
    exact = binomtest(1700, 2000).proportion_ci()
    assert accuracy_interval(right, np.ones_like(right), False) == pytest.approx(
        (0.85, exact.low, exact.high), abs=1e-4
    )


def test_repeating_one_split_adds_no_certainty():
    right, counts = np.array([[5.0, 3, 4, 5, 1, 5]]), np.full((1, 6), 5.0)
    assert accuracy_interval(right.repeat(20, 0), counts.repeat(20, 0)) == pytest.approx(
        accuracy_interval(right, counts, varies=False)
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-9, 9), st.sampled_from([1, 2, 3, 7, 277, 431, 997])), min_size=1, max_size=10))
def test_the_sign_flip_test_matches_enumeration(ratios):
    whole = [top * (2 * 3 * 7 * 277 * 431 * 997 // bottom) for top, bottom in ratios]  # so that ties are exact
    sums = np.array(list(product([-1, 1], repeat=len(whole)))) @ whole
    differences = np.array([top / bottom for top, bottom in ratios])
    assert sign_flip_p(differences) == pytest.approx(np.mean(np.abs(sums) >= abs(sum(whole))))


@pytest.mark.parametrize("weight", [1, 1 / 3, 4127 / 1319, np.pi])
def test_ties_between_fractional_differences_count(weight):
    assert sign_flip_p(weight * np.array([5, 0, 0, 7.5, -1, 0, 2, 2, 2, 3, -1, 0])) == pytest.approx(14 / 256)


@pytest.mark.parametrize(("weight", "caution"), [(1, 1), (2.5, 1), (7 / 3, 1), (4127 / 1319, 1.05), (np.pi, 1.05)])
@pytest.mark.parametrize(("people", "wins"), [((45, 15), (26, 11)), ((900, 300), (470, 165)), ((900, 300), (490, 180))])
def test_with_many_people_the_sign_flip_test_is_never_lenient(weight, caution, people, wins):
    signs = [np.where(np.arange(n) < won, 1, -1) for n, won in zip(people, wins, strict=True)]
    differences = np.concatenate([signs[0], weight * signs[1]]).astype(float)
    light, heavy = np.ogrid[: people[0] + 1, : people[1] + 1]
    sums = 2 * light - people[0] + weight * (2 * heavy - people[1])
    chances = binom.pmf(light, people[0], 0.5) * binom.pmf(heavy, people[1], 0.5)
    exact = chances[np.abs(sums) >= abs(differences.sum()) - 1e-9].sum()
    assert exact - 1e-9 <= sign_flip_p(differences) <= caution * exact + 1e-9


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]


@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_curves_match_scikit_learn(decimals):
    random = np.random.default_rng(0)
    truth = random.integers(0, 30, 200)
    own = truth[:, None] == np.arange(30)
    scores = (random.standard_normal((200, 30)) + 2 * own).round(decimals)
    curves, (far, tar, _) = (
        metrics.closed_set_curves(scores, truth),
        roc_curve(own.ravel(), scores.ravel(), drop_intermediate=False),
    )
    assert curves["roc"][0] is None  # 5,800 impostor scores cannot measure one in 10,000
    assert curves["roc"][1:] == pytest.approx(
        [100 * tar[far <= rate / 100].max() for rate in metrics.FALSE_ACCEPTS[1:]]
    )
    assert curves["eer"][0] == pytest.approx(100 * brentq(lambda x: 1 - x - np.interp(x, far, tar), 0, 1), abs=0.01)
    if decimals:
        assert curves["cmc"] == pytest.approx([100 * top_k_accuracy_score(truth, scores, k=k) for k in metrics.RANKS])


def test_the_open_set_curve_needs_both_acceptance_and_the_right_name():
    scores = np.array([[9, 0], [0, 3], [8, 0], [5, 0], [1, 0]], float)  # right, right but weak, wrong, two strangers
    curve = metrics.open_set_curve(scores, np.array([0, 1, 1, 9, 9]), np.arange(5) < 3)
    assert dict(zip(metrics.OPEN_SET_FALSE_ACCEPTS, curve, strict=True))[50] == pytest.approx(200 / 3)
    assert curve[0] is None


@pytest.mark.parametrize(("seed", "damage"), [(0, "pixels"), (1, "pixels"), (2, "block")])
def test_a_second_repeat_keeps_the_clear_leads_of_the_first(orl, seed, damage):
    methods = ["regional_crc", *({"name": name, "dims": 80} for name in ("crc_rls", "bf_crc", "kcrc", "src", "nn"))]
    spec = {"methods": methods, "seed": seed, "corruption": {"kind": damage, "level": 0.3}}
    one, two = (run(spec | {"repeats": repeats}, orl) for repeats in (1, 2))
    clear = [(0, row.method) for row in two.rows if two.rows[0].score[0] - row.score[0] > 6.5]
    assert len(clear) >= 4 and max(two.pairs(0)[pair] for pair in clear) < 0.01
    assert all(two.pairs(0, True)[pair] < 0.05 for pair in clear if one.pairs(0, True)[pair] < 0.05)
