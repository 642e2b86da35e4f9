"""Which source files a piece of code runs, and a digest that changes only when they do.

A file is named by its import path: newsfuse/heads/fnr.py in the library, mine/product.py or stages/train.py in a study.
"""

import ast
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from newsfuse.errors import UserError
from newsfuse.files import content_key

LIBRARY = Path(__file__).parent
PACKAGES = ("newsfuse", "mine", "stages")
# These only start or stop a run, and decide no result. What they import is not followed.
DECIDE_NOTHING = {
    "newsfuse/__init__.py",
    "newsfuse/checks.py",
    "newsfuse/digests.py",
    "newsfuse/errors.py",
    "newsfuse/garbage.py",
    "newsfuse/params.py",
    "newsfuse/stage.py",
}
ASSETS = (".html", ".css", ".js", ".json", ".txt", ".yaml", ".csv")


class SourceFile(NamedTuple):
    digest: str
    uses: frozenset[str]  # Names of files that it may import or read. Some do not exist.


def path_of(name: str, study: Path = Path()) -> Path:
    return LIBRARY.parent / name if name.startswith("newsfuse/") else study / name


def used_files(*names: str, study: Path = Path()) -> dict[str, str]:
    """The digest of each of these files, and of every file that they import, however indirectly."""
    digests: dict[str, str] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        path = path_of(name, study)
        if name not in digests and name not in DECIDE_NOTHING and path.is_file():
            source = _analyse(name, path.read_bytes())
            digests[name] = source.digest
            waiting += source.uses
    return dict(sorted(digests.items()))


def code_digest(*names: str, study: Path = Path()) -> str:
    """Changes when these files or their imports do. Comments, docstrings and layout do not count."""
    return content_key(repr(used_files(*names, study=study)).encode())


@functools.cache
def _analyse(name: str, content: bytes) -> SourceFile:
    if not name.endswith(".py"):
        return SourceFile(content_key(content.replace(b"\r\n", b"\n")), frozenset())
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{name} is not valid Python: {error}") from None
    uses = frozenset(_files_used(tree, name.split("/")[:-1]))
    return SourceFile(content_key(ascii(_outline(tree)).encode()), uses)


def _outline(node: Any) -> Any:
    """The syntax tree as plain lists. Empty fields are left out, as they differ between versions of Python."""
    if isinstance(node, list):
        return [_outline(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = [(field, _outline(value)) for field, value in ast.iter_fields(node) if value is not None and value != []]
    return [type(node).__name__, *fields]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _files_used(tree: ast.AST, package: list[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of_module(alias.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) + 1 - node.level] if node.level else []
            module = parent + (node.module.split(".") if node.module else [])
            for alias in node.names:  # An imported name may be a module itself.
                yield from _files_of_module([*module, alias.name])
        elif isinstance(node, ast.Constant) and _names_an_asset(node.value):
            yield "/".join([*package, Path(str(node.value)).name])  # Such as a template beside the code.


def _names_an_asset(value: object) -> bool:
    return isinstance(value, str) and value.endswith(ASSETS) and len(value) < 200 and value.isprintable()


def _files_of_module(parts: list[str]) -> Iterator[str]:
    """Importing a.b.c runs a and a.b too."""
    if parts[0] in PACKAGES:
        for depth in range(1, len(parts) + 1):
            stem = "/".join(parts[:depth])
            yield f"{stem}.py"
            yield f"{stem}/__init__.py"
