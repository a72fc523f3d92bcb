"""The benchmarks' main tables as Markdown, made from their JSON."""

import statistics

from scores import FREQUENCY_BANDS
from vowpal import MODES

OURS = ("wltls", "wltls rerank=0")


def table(header: list, rows: list[list]) -> str:
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row] for row in [header, *rows]]
    cells.insert(1, ["---"] * len(header))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def quality_of(results: dict, name: str) -> dict:
    parts = [results.get(part, {}).get(name, {}) for part in ("accuracy", "vowpal_wabbit", "river", "batch_peers")]
    return {contestant: quality for part in parts for contestant, quality in part.items() if quality}


def accuracy(results: dict) -> str:
    sets = {name: quality_of(results, name) for name in results["accuracy"]}
    contestants = list(dict.fromkeys(contestant for qualities in sets.values() for contestant in qualities))
    rows = [
        [name, *["{accuracy:.1f} / {macro_f1:.1f}".format(**own[c]) if c in own else "-" for c in contestants]]
        for name, own in sets.items()
    ]
    return table(["set", *contestants], rows)


def by_frequency(results: dict) -> str:
    rows = []
    for name in results["accuracy"]:
        qualities = quality_of(results, name)
        peer = max(qualities.keys() - set(OURS), key=lambda c: qualities[c]["accuracy"], default=OURS[1])
        ours, theirs = qualities["wltls"]["by_frequency"], qualities[peer]["by_frequency"]
        bands = [f"{ours[band]:.1f} / {theirs[band]:.1f}" if band in ours else "-" for band in FREQUENCY_BANDS]
        rows.append([name, peer, *bands, f"{qualities['wltls']['coverage']:.1f} / {qualities[peer]['coverage']:.1f}"])
    return table(["set", "best peer", *FREQUENCY_BANDS, "class coverage"], rows)


def raw_accuracy(results: dict) -> str:
    def cell(figures: dict | None) -> str:
        return " / ".join(f"{figures[key]:.1f}" for key in ("accuracy", "typo") if key in figures) if figures else "-"

    rows = []
    for name, own in results["raw_accuracy"].items():
        peers = results.get("raw_peers", {}).get(name, {})
        cells = map(cell, [own["auto"], own["words"], peers.get("LinearSVC"), peers.get("fastText")])
        rows.append([name, *cells, f"{own['auto']['mib']:,.0f} / {own['words']['mib']:,.0f}"])
    return table(["set", '`"auto"`', '`"words"`', "LinearSVC", "fastText", "MiB"], rows)


def raw_speed(results: dict) -> str:
    rows = [
        [
            *[name, times["VW log_multi"]],
            *[
                f"{times[ours]:.1f} ({times['VW log_multi'] / times[ours]:.1f}x)"
                for ours in ("words", "auto", "BagOfWords")
            ],
            f"{times['learn_one'] / times['learn_many']:.2f}x",
        ]
        for name, times in results["raw_speed"].items()
    ]
    return table(
        ["set", "VW log_multi", '`"words"`', '`"auto"`', "`BagOfWords`", "`learn_many` against `learn_one`"], rows
    )


def many_classes(results: dict) -> str:
    contestants = next(iter(results["many_classes"].values()))
    rows = [
        [name, own["accuracy"], *[f"{own[key]:,.0f}" for key in ("learning", "predicting", "mib")]]
        for name, own in contestants.items()
    ]
    return table(["learner", "accuracy", "learning", "predicting", "MiB"], rows)


def tags(results: dict) -> str:
    rows = [
        [name, learner, "{p@1:.1f} / {p@3:.1f} / {p@5:.1f}".format(**own)]
        + [f"{own[key]:,.0f}" for key in ("learning", "predicting", "mib")]
        for name, learners in results["tags"].items()
        for learner, own in learners.items()
    ]
    return table(["set", "learner", "P@1 / 3 / 5", "learning", "ranking", "MiB"], rows)


def endless_keys(results: dict) -> str:
    rows = [
        [size, f"{own['features']:,}", f"{own['weights']:,}", f"{own['mib']:.0f}"]
        + [own[key] for key in ("microseconds", "longest_ms", "removal_ms")]
        for size, own in results["endless_keys"]["synthetic"].items()
    ]
    return table(
        ["`max_size`", "features", "weights", "MiB", "microseconds", "longest, ms", "`remove_class`, ms"], rows
    )


def cut(results: dict) -> str:
    steps = next(iter(results["cut"].values()))
    rows = [[f"{step['max_size']:.0f}", step["seconds"], f"{step['mib']:.0f}", step["accuracy"]] for step in steps]
    return table(["`max_size`", "seconds", "MiB", "accuracy"], rows)


def vector_accuracy(results: dict) -> str:
    rows, cases = [], list(next(iter(results["vector_accuracy"].values())))
    for name, own in results["vector_accuracy"].items():
        ours = ["{accuracy:.1f} ({calibration_error:.1f})".format(**own[case]) for case in cases]
        rows.append([name, *ours, own["default"]["mib"]])
    return table(["set", *cases, "MiB"], rows)


def vector_peers(results: dict) -> str:
    rows = []
    for name, peers in results["vector_peers"].items():
        own = results.get("vector_accuracy", {}).get(name, {}).get("default")
        learners = (own, peers["softmax"], peers["neighbours"])
        rows.append([name, *("{accuracy:.1f} / {unseen:.1f}".format(**one) if one else "-" for one in learners)])
    return table(["set", "wltls", "batch softmax", "nearest neighbours"], rows)


def vector_classes(results: dict) -> str:
    keys = ["microseconds", "accuracy", "nearest_mean", "mib"]
    rows = [[f"{point['classes']:,}", *map(point.get, keys)] for point in results["vector_classes"]["synthetic"]]
    return table(["classes", "microseconds", "accuracy", "the nearest mean", "MiB"], rows)


def numbers(results: dict) -> str:
    sets = results["numbers"]["synthetic"]
    return table(["set", *next(iter(sets.values()))], [[name, *own.values()] for name, own in sets.items()])


def hard(results: dict) -> str:
    cases, rows = ["counts", "twice", "with repeats", "1 at a time", "5 at a time"], []
    for name, own in results["hard"].items():
        figures = [quality_of(results, name).get("wltls"), *map(own.get, cases)]
        rows.append([name, *["{accuracy:.1f} ({calibration_error:.1f})".format(**f) if f else "-" for f in figures]])
    return table(["set", "as it comes", *cases], rows)


def single(results: dict) -> str:
    cases = [OURS[1], OURS[0], f"{OURS[1]} changed", f"{OURS[0]} changed"]
    peers = {name: min(times[mode] for mode in MODES) for name, times in results["single"].items()}
    rows = [
        [name, peers[name], *[f"{times[case]:.1f} ({peers[name] / times[case]:.1f}x)" for case in cases]]
        for name, times in results["single"].items()
    ]
    means = [statistics.geometric_mean(peers[n] / results["single"][n][case] for n in peers) for case in cases]
    return table(["set", "fastest VW", *cases], [*rows, ["geometric mean", "", *[f"{mean:.1f}x" for mean in means]]])


def batch_learning(results: dict) -> str:
    pairs = {name: (times["VW log_multi"], times[OURS[1]]) for name, times in results["batch_learning"].items()}
    rows = [[name, peer, f"{ours:.1f} ({peer / ours:.1f}x)"] for name, (peer, ours) in pairs.items()]
    return table(["set", "VW log_multi", OURS[1]], rows)


def batch_prediction(results: dict) -> str:
    rows = [
        [
            *[name, times["napkinXC PLT"]],
            *[f"{times[ours]:.1f} ({times['napkinXC PLT'] / times[ours]:.1f}x)" for ours in OURS],
            f"{times['one thread'] / times['two threads']:.2f}x",
        ]
        for name, times in results["batch_prediction"].items()
    ]
    return table(["set", "napkinXC PLT", *OURS, "two threads against one"], rows)


def kernels(results: dict) -> str:
    figures = next(iter(results["kernels"].values()))
    rows = [
        [kernel, *[f"{time:,.0f} ({times['portable'] / time:.1f}x)" for time in times.values()]]
        for kernel, times in figures.items()
    ]
    return table(["kernel", *next(iter(figures.values()))], rows)


def memory(results: dict) -> str:
    rows = [
        [
            *[name, own["wltls"]["bytes"] / own["wltls"]["weights"]],
            *[f"{figures['peak'] / 2**20:,.0f} / {figures['file'] / 2**20:,.0f}" for figures in own.values()],
        ]
        for name, own in results["memory"].items()
    ]
    return table(["set", "bytes a weight", *next(iter(results["memory"].values()))], rows)


def server(results: dict) -> str:
    cases = [case for case in next(iter(results["server"].values())) if case != "empty"]
    rows = [
        [name, f"{own['empty']:,.0f}", *[f"{own[case]:,.0f} ({own[case] / own['empty']:.0%})" for case in cases]]
        for name, own in results["server"].items()
    ]
    return table(["set", "empty route", *cases], rows)


def server_pauses(results: dict) -> str:
    jobs = next(iter(results["server_pauses"].values()))
    rows = [
        [job, own["seconds"], *[f"{own[key]:.2f}" for key in ("p50", "p99", "longest")]] for job, own in jobs.items()
    ]
    return table(["during", "seconds", "p50", "p99", "longest"], rows)


def audit(results: dict) -> str:
    cases = [(name, kind, own) for name, kinds in results["audit"].items() for kind, own in kinds.items()]
    return table(["set", "wrong label", *cases[0][2]], [[name, kind, *own.values()] for name, kind, own in cases])


def meaning(results: dict) -> str:
    """Each cell has the accuracy, and for our models the calibration error."""
    rows, models = [], list(next(iter(results["meaning"].values()))["points"][0]["models"])
    for name, own in results["meaning"].items():
        cases = {"the name": own["names"]} | {f"{point['examples']:.0f}": point["models"] for point in own["points"]}
        for case, found in cases.items():
            cells = [" / ".join(f"{value:.1f}" for value in found.get(model, {}).values()) or "-" for model in models]
            rows.append([name, case, *cells])
    return table(["set", "examples a class", *models], rows)


def embedder_overhead(results: dict) -> str:
    rows = []
    for name, own in results["embedder_overhead"].items():
        for way in ("singly", "in batches"):
            alone, whole = own[f"embedder, {way}"], own[f"model, {way}"]
            rows.append([name, way, f"{alone:,.0f}", f"{whole:,.0f}", f"{whole / alone - 1:+.1%}"])
    return table(["set", "texts", "embedder, µs", "with predicting and learning, µs", "added"], rows)


def as_markdown(results: dict) -> str:
    makers = [
        accuracy,
        by_frequency,
        raw_accuracy,
        raw_speed,
        many_classes,
        tags,
        vector_peers,
        vector_accuracy,
        vector_classes,
        meaning,
        embedder_overhead,
        numbers,
        hard,
        single,
        batch_learning,
        batch_prediction,
        kernels,
        memory,
        endless_keys,
        cut,
        audit,
        server,
        server_pauses,
    ]
    ready = [make for make in makers if ("accuracy" if make is by_frequency else make.__name__) in results]
    return "\n\n".join(f"## {make.__name__}\n\n{make(results)}" for make in ready) + "\n"
