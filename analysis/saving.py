"""Writing files so that an interruption loses nothing, and nobody else's file is touched."""

import hashlib
import json
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from sims.errors import OddsmithError

MANIFEST = ".oddsmith-files.json"


def write_file(path: str | Path, data: str | bytes, replaces: Callable[[bytes], bool] | None = None) -> None:
    """Write a file whole or not at all. With `replaces`, a file already there must pass that test of its contents."""
    with _explained(path):
        target = Path(path).resolve()
        if replaces and target.exists() and not (target.is_file() and replaces(target.read_bytes())):
            raise OddsmithError(f"{path} is already there, and Oddsmith did not write it. Choose another name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = _scratch(target.parent)
        try:
            with draft.open("xb") as file:
                file.write(_bytes(data))
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def publish(directory: str | Path, files: Mapping[str, str | bytes]) -> None:
    """Replace the report in a folder with these files, named by relative paths: all of them, or none.

    A manifest holds the fingerprint of each file written, so one that somebody has since edited counts as theirs.
    """
    folder = Path(directory)
    contents = {_inside(name): _bytes(data) for name, data in files.items()}
    with _explained(folder):
        earlier = _read_manifest(folder)
        prints = {name: [_fingerprint(data)] for name, data in contents.items()}
        either = {name: earlier.get(name, []) + prints.get(name, []) for name in earlier | prints}
        plain = _plain_folders(folder, either)
        ours = {
            name
            for name, known in either.items()
            if name.rpartition("/")[0] in plain and _is_ours(folder / name, known)
        }
        free = {
            name
            for name in contents.keys() - ours
            if name.rpartition("/")[0] in plain and not os.path.lexists(folder / name)
        }
        if theirs := [name for name in contents if name not in ours and name not in free]:
            more = f" (and {len(theirs) - 1} more)" if len(theirs) > 1 else ""
            raise OddsmithError(
                f"The report would overwrite {folder / theirs[0]}{more}, which Oddsmith did not write or which has "
                "been edited since. Move it, or choose another folder. Nothing was changed."
            )
        # Both reports are listed while files move, so that the next run can mend even a power cut.
        steps: list[tuple[str, bytes | None]] = [(MANIFEST, _manifest(either)), *contents.items()]
        steps += [(name, None) for name in sorted(ours - contents.keys())]
        _apply(folder, [*steps, (MANIFEST, _manifest(prints))])


def _apply(folder: Path, steps: list[tuple[str, bytes | None]]) -> None:
    """Write everything aside, then move it in. None removes a file."""
    stage = _scratch(folder)
    try:
        stage.mkdir(parents=True)
        for index, (_, data) in enumerate(steps):
            if data is not None:
                (stage / f"new{index}").write_bytes(data)
    except BaseException:
        shutil.rmtree(stage, ignore_errors=True)
        raise
    moved: list[tuple[Path, Path]] = []
    with _uninterrupted():
        try:
            for inner in {name.rpartition("/")[0] for name, _ in steps}:
                (folder / inner).mkdir(parents=True, exist_ok=True)
            for index, (name, data) in enumerate(steps):
                target = folder / name
                moves = [(target, stage / f"old{index}")] if target.exists() else []
                for move in moves + ([] if data is None else [(stage / f"new{index}", target)]):
                    os.replace(*move)
                    moved.append(move)
        except BaseException:
            for source, target in reversed(moved):
                os.replace(target, source)
            shutil.rmtree(stage, ignore_errors=True)  # not reached while it holds a file of the earlier report
            raise
        shutil.rmtree(stage, ignore_errors=True)
        for parent in sorted({up for name, data in steps if data is None for up in Path(name).parents[:-1]})[::-1]:
            with suppress(OSError):  # it still holds something
                (folder / parent).rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    usual = {one: signal.signal(one, lambda number, _: held.append(number)) for one in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for one, handler in usual.items():
            signal.signal(one, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OddsmithError(f"Could not write {path}: {error.strerror or error}. What was there is kept.") from error


def _scratch(folder: Path) -> Path:
    return folder / f".oddsmith-{uuid.uuid4().hex}.tmp"


def _bytes(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data


def _fingerprint(data: bytes) -> str:
    # Git on Windows changes line ends, which is no edit.
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _inside(name: str) -> str:
    path = PureWindowsPath(name)  # the stricter reading: both slashes, and drives
    if path.anchor or not path.parts or ".." in path.parts or name == MANIFEST:
        raise OddsmithError(f"{name!r} is not a name for a file inside the report's folder.")
    return path.as_posix()


def _plain_folders(folder: Path, names: Iterable[str]) -> set[str]:
    """Of the folders that these files are in, those with no link or file on the way. They need not be there yet."""

    def is_plain(inner: Path) -> bool:
        return not any((folder / one).is_symlink() or (folder / one).is_file() for one in (inner, *inner.parents)[:-1])

    return {inner for inner in {name.rpartition("/")[0] for name in names} if is_plain(Path(inner))}


def _is_ours(path: Path, prints: list[str]) -> bool:
    return path.is_file() and not path.is_symlink() and _fingerprint(path.read_bytes()) in prints


def _manifest(prints: dict[str, list[str]]) -> bytes:
    files = {name: " ".join(known) for name, known in sorted(prints.items())}
    return (json.dumps({"format": 1, "files": files}, indent=1) + "\n").encode()


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    path = folder / MANIFEST
    if not path.exists():
        return {}
    try:
        return {_inside(name): known.split() for name, known in json.loads(path.read_bytes())["files"].items()}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OddsmithError(
            f"{path} is damaged, so Oddsmith cannot tell which files there are its own. Choose another folder."
        ) from error
