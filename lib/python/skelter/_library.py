"""The C library, and its statuses as exceptions."""

import importlib
import os
from typing import Any

_core = importlib.import_module("skelter._core")
ffi: Any = _core.ffi
lib: Any = _core.lib

Path = str | os.PathLike[str]


class Error(RuntimeError):
    """A failure, with the library's message. `status` is its name, such as "SKL_ERR_TYPE"."""

    def __init__(self, message: str, status: str = "SKL_ERR_ARGUMENT") -> None:
        super().__init__(message)
        self.status = status


def text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def c_string(string: Path | None) -> Any:
    """C would stop at a zero byte, and so silently take another source or file."""
    if string is None:
        return ffi.NULL
    encoded = os.fsencode(string)
    if b"\0" in encoded:
        raise Error(f"{string!r} has a zero byte")
    return encoded


def check(status: int) -> None:
    if status:
        raise Error(text(lib.skl_error_message()), ffi.string(ffi.cast("skl_status", status)))


def output(ctype: str, call: Any, *arguments: Any) -> Any:
    """What a call leaves where its last parameter points."""
    place = ffi.new(f"{ctype} *")
    check(call(*arguments, place))
    return place[0]


def choose(what: str, word: str, words: list[str]) -> int:
    """The word's place in a list that is in the order of a C enum."""
    if word not in words:
        raise Error(f"the {what} is {word!r}, and must be one of {', '.join(words)}")
    return words.index(word)


def version() -> str:
    return text(lib.skl_version())
