"""Saying what was read, and all that was not read just as it is written."""

from collections.abc import Sequence

from newsfuse.corpus.counts import Counts
from newsfuse.corpus.folder import NOT_FOUND
from newsfuse.corpus.links import Claims
from newsfuse.corpus.post_table import PostTable
from newsfuse.corpus.repeats import Repeats
from newsfuse.errors import some
from newsfuse.tables.names import ADDED, SPLIT_WORDS
from newsfuse.tables.params import JOIN, ROLES, TableParams
from newsfuse.wording import counted

TABLES_LISTED = 6


def summary(tables: Sequence[PostTable], counts: Counts, options: TableParams | None, notes: list[str]) -> str:
    """`options` hold the labels, if labels were read."""
    lines = [f"{table.table.name}: {table.table.description}" for table in tables[:TABLES_LISTED]]
    if len(tables) > TABLES_LISTED:
        lines.append(f"and {counted(len(tables) - TABLES_LISTED, 'more table')}")
    # An export of decisions has its own columns, which nobody chose.
    details = list(dict.fromkeys(_roles(table) for table in tables if not table.table.own_roles))[:TABLES_LISTED]
    if options is None:
        details.append(counted(counts.rows, "row"))
    else:
        details.append(
            f"{counted(counts.rows, 'row')}: {counts.fake:,} fake{_values(options.fake)}, "
            f"{counts.real:,} real{_values(options.real)}, "
            f"{counts.unlabelled:,} unlabelled and set aside{_values(options.ignore)}"
        )
    details.append(f"{counts.with_text:,} with text, {counts.with_images:,} with an image")
    if counts.events:
        blank = f"; {counted(counts.without_event, 'post has', 'posts have')} a blank event"
        details.append(counted(len(counts.events), "event") + (blank if counts.without_event else ""))
    if splits := [f"{counts.splits[split]:,} {split}" for split in SPLIT_WORDS if counts.splits[split]]:
        unmarked = f", {counts.splits[None]:,} not marked" if counts.splits[None] else ""
        details.append(f"splits: {', '.join(splits)}{unmarked}")
    if 0 < counts.splits[ADDED] < counts.splits.total():
        added = counted(counts.splits[ADDED], "of them is", "of them are")
        details.append(f"{added} added for training only. The others are split as they would be alone")
    return "\n".join(lines + [f"  {line}" for line in details + notes])


def picture_notes(counts: Counts, claims: Claims) -> list[str]:
    notes = []
    for way, count in counts.loose.items():
        example = counts.loose_examples[way]
        found = counted(count, "image was found", "images were found")
        notes.append(f"{found} {way}, such as {example.reference!r} as {example.path}")
    for path, origins in list(claims.shared.items())[:TABLES_LISTED]:
        notes.append(
            f"{len(origins):,} different URLs or paths end in {path}, which can be the picture of only one. "
            "Posts that do not name it exactly go on without it"
        )
    if counts.pictures_missing:
        link = next(iter(counts.missing_examples))
        reason = "" if link.note == NOT_FOUND else f": {link.note}"
        notes.append(f"{counted(counts.pictures_missing, 'image')} not found, such as {link.reference!r}{reason}")
    return notes


def repeat_notes(repeats: Repeats | None) -> list[str]:
    if not repeats:
        return []
    notes = []
    if merged := repeats.merged.sum():
        rows = counted(merged, "row repeats", "rows repeat")
        notes.append(f"{rows} the id and content of an earlier row. Each is merged into that row")
    if repeats.corrected:
        notes.append(f"{counted(repeats.corrected, 'label was', 'labels were')} corrected by a later row")
    if renamed := repeats.renamed.sum():
        notes.append(
            f"{counted(renamed, 'post has', 'posts have')} the id of an earlier, different post. "
            "The file's number and the row are added to it, as in 17@2.18"
        )
    return notes


def _roles(table: PostTable) -> str:
    roles = {role: repr(JOIN.join(columns)) for role, columns in table.columns.items()}
    roles |= dict.fromkeys(table.implied, "(from the sheet's name)" if table.table.sheet else "(from the path)")
    if table.linker.by_id:
        roles["image"] = "(from the id)"
    return "columns: " + ", ".join(f"{role} = {roles[role]}" for role in ROLES if role in roles)


def _values(labels: list[str]) -> str:
    return f" ({some(labels, 20)})" if labels else ""
