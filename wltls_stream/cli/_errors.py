"""Turn what can go wrong into one line and an exit status."""

import signal
import sys
from typing import Any

import click

from ._output import prepare_stdout, printable, redirect_to_devnull

BROKEN_PIPE_STATUS = 141  # What a shell reports for any program that SIGPIPE ends.


class ErrorHandlingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        prepare_stdout()
        try:
            try:
                return super().invoke(ctx)
            finally:
                _flush_stdout()
        except BrokenPipeError:
            ctx.exit(BROKEN_PIPE_STATUS)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except (OSError, ValueError, MemoryError, ImportError) as error:
            raise click.ClickException(printable(_describe(error))) from None


def _flush_stdout() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        redirect_to_devnull(sys.stdout)
        raise


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; --max-size limits the memory of a model that learns"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
