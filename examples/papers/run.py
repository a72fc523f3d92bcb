"""Redraw the findings of the W-LTLS paper and the mRb slides: write a JSON file for each experiment, then plot them.

python examples/papers/run.py DATA_FOLDER --output findings
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "benchmarks"))

import default_widths
import figures
import mrb_slides
import sets
import synthetic
import wltls_paper

# Each experiment's function, sets and number of seeds.
EXPERIMENTS = {
    "paper": (wltls_paper.sweep_widths, ["clinc150", "dmoz500"], 5),
    "all_classes": (mrb_slides.compare_on_all_classes, ["dmoz500"], 5),
    "samples": (mrb_slides.compare_on_samples, ["wiki2000"], 3),
    "default_widths": (default_widths.check_choice, ["clinc150", "dmoz500", "wiki2000"], 1),
}


def measure(experiment: str, data: Path, output: Path, tiny: bool) -> None:
    function, names, n_seeds = EXPERIMENTS[experiment]
    if tiny:
        names, n_seeds = names[:1], 1
    rows = []
    for name in names:
        print(f"{experiment} on {name}", flush=True)
        rows += [{"set": name, **row} for row in function(data, name, range(n_seeds))]
    (output / f"{experiment}.json").write_text(json.dumps(rows, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", nargs="?", type=Path, help="the folder that holds clinc150, dmoz500 and wiki2000")
    source.add_argument("--tiny", action="store_true", help="run on a small synthetic set, to check the scripts")
    source.add_argument("--redraw", action="store_true", help="only plot the JSON files in the output folder")
    parser.add_argument("--output", type=Path, default=Path("findings"), help="default: findings")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS), help="default: all")
    arguments = parser.parse_args()
    if arguments.data:
        needed = {name for experiment in arguments.only for name in EXPERIMENTS[experiment][1]}
        if missing := sets.missing_from(arguments.data, sorted(needed)):
            parser.error(f"{arguments.data} lacks {', '.join(missing)}")
    if not arguments.redraw:
        arguments.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            if arguments.tiny:
                synthetic.write_tiny_sets(Path(scratch))
            for experiment in arguments.only:
                measure(experiment, arguments.data or Path(scratch), arguments.output, arguments.tiny)
    if not figures.draw_all(arguments.output) and arguments.redraw:
        parser.error(f"{arguments.output} has no results to plot")


if __name__ == "__main__":
    main()
