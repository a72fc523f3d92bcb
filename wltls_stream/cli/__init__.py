"""The `wltls` command line."""

import click

from ._errors import CleanGroup
from .evaluate import evaluate
from .info import info
from .learn import learn
from .predict import predict
from .prune import prune
from .widths import widths

__all__ = ["main"]


@click.group(
    "wltls",
    cls=CleanGroup,
    commands=[learn, predict, evaluate, info, prune, widths],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="wltls_stream")
def main() -> None:
    """Learn and predict among very many classes, from CSV, TSV, JSON Lines, LIBSVM and fastText files.

    A FILE may be gzipped, and - is standard input.
    """
