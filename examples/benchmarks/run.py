"""Runs the benchmarks, writes their figures as JSON, and draws the plots and tables from that."""

import argparse
import dataclasses
import importlib
import importlib.metadata
import json
import platform
import re
import tempfile
from pathlib import Path

import corpora
import headline
import plots
import tables

from wltls_stream._core import kernels

RAW = ("clinc150", "onet", "buildroot", "wordnet", "geonames", "cards")
VECTORS = ("onet_minilm", "aloi")
READ_THEIR_OWN_SETS = ("raw_input", "vectors", "meaning", "many_classes", "tags", "limits", "serving", "planted")
# Each part's function, and the sets that it runs on: None for those of the main tables,
# and () for a part that makes its own stream.
PARTS = {
    "accuracy": ("accuracy.of_ours", None),
    "vowpal_wabbit": ("accuracy.of_vowpal_wabbit", None),
    "river": ("accuracy.of_river", None),
    "batch_peers": ("accuracy.of_batch_peers", None),
    "raw_accuracy": ("raw_input.of_ours", RAW),
    "raw_peers": ("raw_input.of_peers", RAW),
    "names": ("raw_input.with_names", ("clinc150",)),
    "raw_speed": ("raw_input.speed", RAW[:4]),
    "many_classes": ("many_classes.run", ("geonames",)),
    "tags": ("tags.run", ("cooking", "tibsid", "delicious")),
    "vector_accuracy": ("vectors.of_ours", VECTORS),
    "vector_peers": ("vectors.of_peers", VECTORS),
    "vector_with_text": ("vectors.with_text", VECTORS[:1]),
    "vector_speed": ("vectors.speed", VECTORS),
    "vector_wide": ("vectors.wide", ()),
    "vector_classes": ("vectors.by_classes", ()),
    "meaning": ("meaning.by_examples", ("clinc150", "hwu64")),
    "embedder_overhead": ("meaning.overhead", ("clinc150",)),
    "numbers": ("vectors.on_rivers_sets", ()),
    "hard": ("accuracy.on_hard_streams", None),
    "single": ("speed.single", None),
    "batch_learning": ("speed.batch_learning", None),
    "batch_prediction": ("speed.batch_prediction", None),
    "kernels": ("kernels.run", ("wiki2000",)),
    "classes": ("scaling.by_classes", ()),
    "length": ("scaling.by_length", ()),
    "latency": ("scaling.latency", ()),
    "memory": ("footprint.run", ("clinc150", "wiki2000", "buildroot")),
    "budget": ("production.budget", ("wiki2000", "buildroot")),
    "endless_keys": ("limits.with_endless_keys", ()),
    "cut": ("limits.cut", ("geonames",)),
    "time_order": ("production.in_time_order", ("buildroot",)),
    "swapped": ("production.swapped_labels", ("clinc150",)),
    "soak": ("production.soak", ()),
    "command_line": ("command_line.run", ("kjv", "wordnet")),
    "audit": ("planted.run", ("clinc150", "onet", "cooking")),
    "server": ("serving.rates", ("clinc150", "onet", "wordnet")),
    "server_pauses": ("serving.pauses", ("wordnet",)),
    "kills": ("kills.run", ()),
    "cluster_accuracy": ("cluster.accuracy", ("wiki2000", "wordnet", "onet")),
    "cluster_speed": ("cluster.speed", ()),
}


@dataclasses.dataclass
class Options:
    data: Path
    tiny: bool
    repeats: int
    bits: int  # Of Vowpal Wabbit's table of weights.

    def scaled(self, n: int) -> int:
        return max(n // 500, 2) if self.tiny else n


def run_part(part: str, names: list[str], options: Options, output: Path) -> None:
    """Each set's figures are written as they come, and replace that set's earlier ones."""
    function, wanted = PARTS[part]
    module, _, attribute = function.partition(".")
    job = getattr(importlib.import_module(module), attribute)
    path = output / f"{part}.json"
    figures = json.loads(path.read_text()) if path.exists() else {}
    for name in ["synthetic"] if wanted == () else [n for n in names if options.tiny or n in (wanted or corpora.ORDER)]:
        print(part, name, flush=True)
        if wanted == ():
            figures[name] = job(options)
        else:
            figures[name] = job(name if module in READ_THEIR_OWN_SETS else corpora.load(options.data, name), options)
        path.write_text(json.dumps(figures, indent=1))


def describe_machine() -> dict:
    packages = ["wltls_stream", "river", "vowpalwabbit", "napkinxc", "scikit-learn", "fasttext", "dask"]
    versions = {dist.name: dist.version for dist in importlib.metadata.distributions() if dist.name in packages}
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = processor[1] if processor else platform.machine()
    return {"machine": machine, "kernels": kernels.NAME, "python": platform.python_version(), **versions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="a folder with a folder for each set")
    parser.add_argument("--tiny", action="store_true", help="run on a tiny made-up set, only to see that all works")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=list(PARTS), help="with none, only draw")
    parser.add_argument("--sets", nargs="+", metavar="SET")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--output", type=Path, default=Path("results"))
    parser.add_argument("--readme", type=Path, help="write the headline figures into this file")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.tiny:
            corpora.write_tiny(Path(scratch))
            options = Options(Path(scratch), tiny=True, repeats=1, bits=18)
        elif arguments.data and corpora.names_in(arguments.data):
            options = Options(arguments.data, tiny=False, repeats=arguments.repeats, bits=26)
        else:
            parser.error("give a folder that holds the sets, or --tiny")
        for part in arguments.only:
            run_part(part, arguments.sets or corpora.names_in(options.data), options, arguments.output)
    (arguments.output / "machine.json").write_text(json.dumps(describe_machine(), indent=1))
    results = {path.stem: json.loads(path.read_text()) for path in arguments.output.glob("*.json")}
    plots.draw_all(results, arguments.output)
    (arguments.output / "tables.md").write_text(tables.as_markdown(results))
    if arguments.readme:
        headline.write(results, arguments.readme)
    print(f"The figures, plots and tables are in {arguments.output}")


if __name__ == "__main__":
    main()
