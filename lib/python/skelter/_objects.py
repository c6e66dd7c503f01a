"""How long the library's objects live.

Python may free an object on any thread, and at a different moment on each rank. So freeing an object
only marks it, and the library's object is destroyed after the context's next call that makes one.
Destroying sends no message, so the ranks need not do it together. With check=on, however, the library
verifies that all ranks make the same calls. The ranks then first agree on which objects all of them
have freed, and destroy only those.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ._library import Error, check, ffi, lib, text

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._context import Context


class _Record(NamedTuple):
    destroy: Any
    handle: Any
    memory: object  # kept alive here, since the library may use it until it is destroyed


class Registry:
    """A context's objects that have not been destroyed, in the order in which they were made."""

    def __init__(self, context_handle: Any, must_agree: bool) -> None:
        self._context_handle = context_handle
        self._must_agree = must_agree
        self._made = 0
        self.records: dict[int, _Record] = {}
        self.freed: set[int] = set()

    def add(self, destroy: Any, handle: Any, memory: object) -> int:
        self._made += 1
        self.records[self._made] = _Record(destroy, handle, memory)
        return self._made

    def destroy(self, serial: int) -> None:
        record = self.records.pop(serial, None)
        self.freed.discard(serial)
        if record:
            check(record.destroy(record.handle))

    def destroy_freed(self) -> None:
        serials = list(self.freed)
        if self._must_agree:
            flags = ffi.new("uint8_t[]", [serial in self.freed for serial in self.records])
            check(lib.python_all_set(self._context_handle, flags, len(flags)))
            serials = [serial for serial, is_freed in zip(self.records, flags) if is_freed]
        for serial in serials:
            self.destroy(serial)

    def destroy_all(self) -> Error | None:
        """Returns the first failure, and goes on past it."""
        failures = []
        for serial in reversed(list(self.records)):
            try:
                self.destroy(serial)
            except Error as failure:
                failures.append(failure)
        return failures[0] if failures else None


class Owned:
    """An object of the library's. It ends with close(), with its context, or once it is garbage."""

    def __init__(self, context: Context, handle: Any, destroy: Any, memory: object = None) -> None:
        self.context = context
        self._registry = context._registry
        self._pointer = handle
        self._serial = self._registry.add(destroy, handle, memory)

    @property
    def _handle(self) -> Any:
        if self._serial not in self._registry.records or self.context.closed:
            whose = "'s context" if self.context.closed else ""
            raise Error(f"this {type(self).__name__}{whose} has been closed", "SKL_ERR_STATE")
        return self._pointer

    def close(self) -> None:
        """Destroys it now. Doing so again, or after its context is closed, does nothing."""
        if not self.context.closed:
            self._registry.destroy(self._serial)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:  # an exception may be this rank's alone
            self.close()

    def __del__(self) -> None:
        if hasattr(self, "_serial"):
            self._registry.freed.add(self._serial)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied as a Python object")


class Function(Owned):
    """A customising function or an operator, from Context.function or Context.operator."""

    def __init__(self, context: Context, handle: Any) -> None:
        super().__init__(context, handle, lib.skl_function_destroy)
        result = lib.skl_function_type(handle)
        self.type: str | None = text(result) if result else None
        """The type that it returns, "void", or None if no vector can hold that."""
        self._registry.destroy_freed()

    def set_work_group(self, size: int) -> None:
        """Sets the size of its work-groups; 0 gives the choice back to the library."""
        check(lib.skl_function_set_work_group(self._handle, size))
