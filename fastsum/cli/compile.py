"""`fastsum compile`."""

import click

import fastsum
from fastsum.cli import options as shared
from fastsum.cli.status import say


@click.command("compile")
@shared.threads
def compile_all(threads: int | None) -> None:
    """Compile every kernel that is not compiled yet, so that no later run waits.

    Installing fastsum does this. Run it after you change the version of Numba, or in an editable install.

    \b
    Examples:
      fastsum compile
      NUMBA_CACHE_DIR=/var/cache/fastsum fastsum compile
    """
    from numba.core import event

    from fastsum.cli.rehearsal import rehearse

    say("Compiling the kernels that this machine lacks.")
    with fastsum.threads(threads), event.install_recorder("numba:compile") as compiled:
        rehearse()
    folder = fastsum.cache_folder()
    if not compiled.buffer:
        say("Every kernel was compiled already.")
    elif folder is None:
        raise fastsum.InputError("no cache folder can be written, so nothing was kept: set NUMBA_CACHE_DIR to one")
    else:
        say(f"The kernels are cached under {folder}.")
