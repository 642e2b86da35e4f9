"""`newsfuse cache`."""

from typing import Annotated

import typer

from newsfuse.wording import counted


def cache(
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete cached work. Stores and models are not touched.")
    ] = False,
    older_than: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Prune only what has been idle this long.")
    ] = 0,
) -> None:
    """Show or prune the cache. It holds the encoded work that studies and experiments share."""
    from newsfuse.files import cache_folder
    from newsfuse.store.upkeep import cache_entries, limit_bytes

    total = 0
    for entry in list(cache_entries("features/*", "converted/*", "memos/*")):
        state = ("removed" if entry.remove() else "in use") if prune and entry.idle_days >= older_than else ""
        total += entry.size * (state != "removed")
        idle = counted(round(entry.idle_days), "day ", "days")
        print(f"{entry.size / 1e6:10,.1f} MB  idle {idle:>8}  {entry.about}  {state}".rstrip())
    print(f"{total / 1e6:10,.1f} MB  in {cache_folder()}")
    print(f"{limit_bytes() / 1e6:10,.1f} MB  at most for features and converted models (NEWSFUSE_CACHE_GB)")
