"""The `wltls` command line."""

import click

from ._errors import ErrorHandlingGroup
from .audit import audit
from .calibrate import calibrate
from .evaluate import evaluate
from .info import info
from .learn import learn
from .predict import predict
from .prune import prune
from .serve import serve
from .widths import widths


def _print_version(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        try:
            print("wltls", metadata.version("wltls_stream"))
        except metadata.PackageNotFoundError:  # click's own option ends in a traceback here.
            print("wltls, run from its source folder")
        context.exit()


@click.group(
    "wltls",
    cls=ErrorHandlingGroup,
    commands=[learn, predict, evaluate, calibrate, audit, info, prune, widths, serve],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--version", is_flag=True, expose_value=False, callback=_print_version, help="Show the version and exit.")
def main() -> None:
    """Learn and predict among very many classes, from CSV, TSV, JSON Lines, LIBSVM, fastText and .npz files.

    A FILE may be compressed, and - is standard input.
    """
