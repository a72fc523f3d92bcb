"""The manual's generated passages. Each public function writes one of them from the benchmarks' results."""

import statistics
from collections.abc import Sequence
from typing import Any

from markdown_tables import NOT_RUN, amount, best_in_bold, listed, percent, table
from results import Results, cases_of

OURS = "wltls_stream"
WORDS = "wltls_stream, words"
LATE = "wltls_stream, late labels"
PEERS = ("Vowpal Wabbit", "fastText", "linear", "napkinXC", "neighbours")
TEXT_PEERS = tuple(peer for peer in PEERS if peer != "neighbours")
HEADINGS = {WORDS: '`columns="words"`', "linear": "Linear model", "neighbours": "Nearest neighbours"}
COSTS = {"learning": "Learning, µs a row", "predicting": "Predicting, µs a row", "mib": "File, MiB"}
# A set is a draw if the best peer is within this many points.
DRAW = 0.5

Comparison = dict[str, Any]


def _headings(learners: Sequence[str]) -> list[str]:
    return [HEADINGS.get(learner, learner) for learner in learners]


def _precisions(comparison: Comparison, learners: Sequence[str], rank: int = 0) -> list[str]:
    figures = [comparison["learners"].get(learner) for learner in learners]
    return best_in_bold([own and own["precision"][rank] for own in figures], percent, max)


def _costs(comparison: Comparison, learners: Sequence[str]) -> list[list[str]]:
    """Return a row for each cost that was measured."""
    figures = [comparison["learners"].get(learner) for learner in learners]
    measured = [cost for cost in COSTS if cost in comparison["learners"][OURS]]
    return [[COSTS[cost], *best_in_bold([own and own[cost] for own in figures], amount, min)] for cost in measured]


def _under_title(title: str, rows: list[list[str]]) -> list[list[str]]:
    return [["" if number else title, *row] for number, row in enumerate(rows)]


def _comparisons(results: Results, with_tags: bool) -> dict[str, Comparison]:
    everything = cases_of(results, "peers")
    return {name: one for name, one in everything.items() if one["has_tags"] == with_tags}


def _lead(comparison: Comparison) -> float:
    """The accuracies are rounded first, so that the lead agrees with the tables."""
    accuracies = {name: round(own["precision"][0], 1) for name, own in comparison["learners"].items()}
    return round(accuracies[OURS] - max(accuracies[peer] for peer in PEERS if peer in accuracies), 1)


def _fastest(times: dict[str, float], form: str) -> float:
    return min(time for name, time in times.items() if name.endswith(f", {form}"))


def _speed_ratios(results: Results, form: str, ours: str = OURS) -> str:
    ratios = [_fastest(times, form) / times[ours] for times in cases_of(results, "speed").values()]
    return f"{statistics.geometric_mean(ratios):.1f}x ({min(ratios):.1f} to {max(ratios):.1f})"


def _growth(results: Results) -> str:
    points = results["made_up_classes"]
    ratios = [f"{point[OURS] / points[0][OURS]:.1f}x at {point['classes']:,}" for point in points[-3:]]
    first = points[0]["classes"]
    return f"On a made-up stream, taking the time for a row at {first:,} classes as 1x, it is {listed(ratios)} classes."


def _standing(results: Results) -> str:
    comparisons = cases_of(results, "peers") | {"geonames": results["real_classes/1"]}
    leads = {name: _lead(comparison) for name, comparison in comparisons.items()}
    losses = [f"{name} ({-lead:.1f} points)" for name, lead in leads.items() if lead < -DRAW]
    n_wins, n_draws = sum(lead > DRAW for lead in leads.values()), sum(abs(lead) <= DRAW for lead in leads.values())
    return (
        f"On all {len(leads)} sets of text, records, features, vectors and tags, against the most accurate peer on"
        f" each, it wins on {n_wins}, is within {DRAW} points on {n_draws}, and loses on {listed(losses)}."
    )


def _cost_losses(results: Results) -> str:
    everything = {name: comparison["learners"] for name, comparison in cases_of(results, "peers").items()}
    timed = {name: learners for name, learners in everything.items() if "learning" in learners[OURS]}

    def lost_on(cost: str) -> str:
        best = {name: min(own[peer][cost] for peer in PEERS if peer in own) for name, own in timed.items()}
        return listed([name for name, own in timed.items() if best[name] < own[OURS][cost]])

    return (
        f"Of the {len(timed)} timed sets of raw text, a peer learns faster on {lost_on('learning')};"
        f" predicts faster on {lost_on('predicting')}; and has a smaller file on {lost_on('mib')}."
    )


def headline(results: Results) -> str:
    learners, sets = [OURS, *TEXT_PEERS], cases_of(results, "peers")
    rows = [
        [f"Accuracy, {sets[name]['classes']:,} classes ({name})", *_precisions(sets[name], learners)]
        for name in ("hwu64", "wordnet", "onet")
    ]
    rows += [[f"{cost} (onet)", *cells] for cost, *cells in _costs(sets["onet"], learners)]
    return (
        f"{table(['', *_headings(learners)], rows)}\n\n- {_standing(results)}\n- {_cost_losses(results)}\n"
        f"- Predicting and then learning a row at a time, it is {_speed_ratios(results, 'lines')} as fast as Vowpal"
        f" Wabbit's fastest tree. That is {_speed_ratios(results, 'parsed')} if Vowpal Wabbit's parsing is left out,"
        f" and {_speed_ratios(results, 'parsed', LATE)} if the labels also come late.\n- {_growth(results)}"
    )


def machine(results: Results) -> str:
    about, minutes = results["machine"], sum(results["seconds"].values()) / 60
    peers = listed([f"{name} {version}" for name, version in about["peers"].items()])
    return (
        f"The run of {about['date']} took {minutes:.0f} minutes on {about['cores']} cores of an {about['processor']},"
        f" with the `{about['kernels']}` kernels and Python {about['python']}. The peers were {peers}."
    )


def accuracy(results: Results) -> str:
    learners = [OURS, WORDS, *PEERS]
    rows = [
        [name, one["kind"], f"{one['classes']:,}", f"{one['rows']:,}", *_precisions(one, learners)]
        for name, one in _comparisons(results, with_tags=False).items()
    ]
    return f"{table(['Set', 'Input', 'Classes', 'Rows', *_headings(learners)], rows)}\n\n{_standing(results)}"


def costs(results: Results) -> str:
    learners, rows = [OURS, WORDS, *TEXT_PEERS], []
    for name, comparison in _comparisons(results, with_tags=False).items():
        if "learning" in comparison["learners"][OURS]:
            rows += _under_title(name, _costs(comparison, learners))
    return table(["Set", "", *_headings(learners)], rows)


def speed(results: Results) -> str:
    rows = []
    for name, times in cases_of(results, "speed").items():
        ours = [amount(times[learner]) if learner in times else NOT_RUN for learner in (OURS, LATE, WORDS)]
        peers = [_fastest(times, form) for form in ("lines", "parsed")]
        cells = [f"{amount(time)} ({time / times[OURS]:.1f}x)" for time in peers]
        rows.append([name, f"{times['rows']:,}", f"{times['classes']:,}", *ours, *cells])
    header = ["Set", "Rows", "Classes", OURS, "With late labels", HEADINGS[WORDS], "VW on lines", "VW, parsed"]
    means = [
        [case, _speed_ratios(results, "lines", ours), _speed_ratios(results, "parsed", ours)]
        for case, ours in [("Each row is learned at once", OURS), ("Labels come late", LATE)]
    ]
    return f"{table(header, rows)}\n\n{table(['Times as fast: geometric mean and range', *header[-2:]], means)}"


def latency(results: Results) -> str:
    times = results["latency"]
    return (
        f"While a model grows from empty to {times['classes']:,} made-up classes, the two calls together take"
        f" {amount(times['median'])} µs at the median, {amount(times['p99'])} µs at the 99th percentile,"
        f" and {amount(times['longest'] / 1000)} ms at the longest."
    )


def real_classes(results: Results) -> str:
    learners, rows = [OURS, "Vowpal Wabbit", "napkinXC", "neighbours"], []
    for one in cases_of(results, "real_classes").values():
        rows += _under_title(f"{one['classes']:,}", [["Accuracy", *_precisions(one, learners)], *_costs(one, learners)])
    return table(["Classes", "", *_headings(learners)], rows)


def made_up_classes(results: Results) -> str:
    largest = results["made_up_classes"][-1]
    return f"{_growth(results)} The largest model takes {amount(largest['mib'])} MiB of memory."


def budget(results: Results) -> str:
    rows = [
        [name, *(f"{percent(point['accuracy'])} in {amount(point['mib'])} MiB" for point in points)]
        for name, points in cases_of(results, "budget").items()
    ]
    return table(["Set", "No budget", "A half", "A quarter", "An eighth"], rows)


def few_examples(results: Results) -> str:
    models, rows = ["words", "words and embedder", "logistic regression"], []
    for name, figures in cases_of(results, "few_examples").items():
        one, _two, five, *_, everything = figures["points"]
        cases = {"Its name alone": figures["names"], "1": one, "5": five, "All": everything}
        cells = [[case, *best_in_bold([own[model] for model in models], percent, max)] for case, own in cases.items()]
        rows += _under_title(name, cells)
    return table(["Set", "Examples a class", *map(str.capitalize, models)], rows)


def embedder_time(results: Results) -> str:
    singly, batched = (amount(results["embedder_time"][case] / 1000) for case in ("singly", "in a batch"))
    return (
        f"With the embedder, predicting and then learning a short text takes {singly} ms."
        f" `learn_many` takes {batched} ms a text."
    )


def tags(results: Results) -> str:
    learners, rows = [OURS, *TEXT_PEERS], []
    for name, one in _comparisons(results, with_tags=True).items():
        precisions = [[f"Precision at {k}", *_precisions(one, learners, rank)] for rank, k in enumerate((1, 3, 5))]
        rows += _under_title(f"{name}, {one['classes']:,} tags", precisions + _costs(one, learners))
    return table(["Set", "", *_headings(learners)], rows)


def server(results: Results) -> str:
    cases, rows = ("predict", "learn", "learn with Redis"), []
    for name, rates in cases_of(results, "server").items():
        cells = [f"{rates[case]:,.0f} ({rates[case] / rates['empty']:.0%})" if case in rates else "" for case in cases]
        rows.append([name, f"{rates['empty']:,.0f}", *cells])
    return table(["Model", "Empty route", "Predict", "Learn", "Learn, with Redis"], rows)


def server_pauses(results: Results) -> str:
    rows = [
        [job.capitalize(), "" if job == "nothing" else f"{times['seconds']:.1f}"]
        + [f"{times[key]:.1f}" for key in ("p50", "p99", "longest")]
        for job, times in results["server_pauses"].items()
    ]
    return table(["During", "The job, s", "Median, ms", "99th percentile, ms", "Longest, ms"], rows)


def kills(results: Results) -> str:
    counts = results["kills"]
    return (
        f"The run also killed a server {counts['kills']} times under load, and {counts['in a start']} times more while"
        f" it started. All {counts['acknowledged']:,} acknowledged examples were in the final model, which had the"
        " same bits as one that learned its examples with no server."
    )


def _accuracy_by_case(sets: dict[str, dict[str, float]]) -> str:
    cases = list(next(iter(sets.values())))
    return table(["Accuracy, %", *sets], [[case, *(percent(one[case]) for one in sets.values())] for case in cases])


def untidy(results: Results) -> str:
    return _accuracy_by_case(cases_of(results, "untidy"))


def cluster_accuracy(results: Results) -> str:
    return _accuracy_by_case(cases_of(results, "cluster_accuracy"))


def cluster_speed(results: Results) -> str:
    rows, one, two = (results["cluster_speed"][key] for key in ("rows", "one process", "two workers"))
    return (
        f"On {rows:,} made-up texts of 1,000 classes, one process took {one:.0f} seconds and two workers"
        f" {two:.0f}, so they were {one / two:.1f} times as fast."
    )
