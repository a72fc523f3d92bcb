"""`wltls widths`."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

import click

from ..classifier import WLTLSClassifier
from . import _options, _plots
from ._adapt_rows import new_model_parameters, open_inputs
from ._inputs import Pair
from ._output import as_json, mebibytes, print_table
from ._progress import Progress

CAVEAT = "The bound on the training error is a heuristic, and is often above 1, where it promises nothing."
ROWS_PER_BATCH = 256  # Larger batches pickle faster and take more memory.


class Spool:
    """Rows kept on disk, so that even a pipe's can be read many times in constant memory."""

    def __init__(self, rows: Iterable[Pair], scratch: IO[bytes], progress: Progress, passes: int) -> None:
        self.rows = self._replayed = 0
        self._scratch, self._progress, self._passes = scratch, progress, passes
        rows = iter(rows)
        while batch := list(islice(rows, ROWS_PER_BATCH)):
            data = pickle.dumps(batch)
            scratch.write(len(data).to_bytes(8) + data)
            self.rows += len(batch)

    def __iter__(self) -> Iterator[Pair]:
        self._scratch.seek(0)
        while size := int.from_bytes(self._scratch.read(8)):
            batch = pickle.loads(self._scratch.read(size))
            yield from batch
            self._replayed += len(batch)
            self._progress.update(self._replayed, self._replayed / (self.rows * self._passes))


def _whole_numbers(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    try:
        return sorted({int(part) for part in text.split(",")})
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list such as 4,8,16") from None


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.label
@click.option(
    "--widths",
    default="4,8,16,32,64",
    show_default=True,
    metavar="N,N,...",
    callback=_whole_numbers,
    help="The widths to try.",
)
@_options.json
@click.option("--plot", type=click.Path(), metavar="IMAGE", help="Draw accuracy, size, time and the bound.")
@_options.parameters
@_options.columns
@_options.reading
def widths(file: str, widths: list[int], wants_json: bool, plot: str | None, **options: Any) -> None:
    """Choose a width from training data alone.

    It learns FILE once at each width, and saves nothing. Accuracy is progressive: each row is predicted before it is
    learned.
    """
    from ..bounds import choose_width, compare_widths

    parameters = _options.pop_parameters(options)
    for width in widths:
        WLTLSClassifier(width, **parameters)  # This checks the parameters before any wait for rows.
    if plot is not None:
        _plots.check_drawable(plot)
    progress = Progress("comparing")
    with tempfile.TemporaryFile() as scratch:
        with open_inputs(None, [file], "reading", **options) as inputs:
            examples = Spool(inputs, scratch, progress, passes=2 * len(widths))
        if not examples.rows or not inputs.recipe:
            raise inputs.row_error("there is no row with a label")
        if inputs.unlabelled:
            inputs.log(f"Note: rows without a label were left out: {inputs.unlabelled:,}")
        defaults = new_model_parameters(inputs.recipe, options["columns"])
        try:
            rows = compare_widths(examples, widths, **defaults | parameters)
        finally:
            progress.clear()
    chosen = choose_width(rows)
    if wants_json:
        print(as_json({"widths": rows, "chosen_width": chosen, "note": CAVEAT}))
    else:
        _print(rows, chosen)
    if plot is not None:
        _plots.draw_widths(plot, rows, chosen)


def _print(rows: list[dict[str, Any]], chosen: int) -> None:
    table = [("width", "edges", "accuracy", "memory", "seconds", "training error", "binary loss", "bound")]
    table += [
        (
            str(row["width"]),
            f"{row['edges']:,}",
            f"{row['accuracy']:.2%}",
            mebibytes(row["bytes"]),
            f"{row['seconds']:.2f}",
            f"{row['training_error']:.4f}",
            f"{row['binary_loss']:.4f}",
            f"{row['bound']:.3f}",
        )
        for row in rows
    ]
    print_table(table, ">" * 8)
    print(f"\nUse --width {chosen}: it is the narrowest whose progressive accuracy is about the best.\n{CAVEAT}")
