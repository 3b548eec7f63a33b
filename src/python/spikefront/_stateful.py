"""An object whose state lives where the traces do that it was first given."""

import threading
from typing import NoReturn

from . import _core
from ._call import Array, Call, begin, described
from ._libraries import HOST, Library


class Stateful:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # Calls release the GIL.
        self._state = _core.State()
        self._home: tuple[Library, int] | None = None
        self._last: tuple[_core.Place, object] | None = None

    def _begin(self, x: Array) -> tuple[Call, object]:
        call, lent = begin(x)
        home = call.library, call.device
        if self._state and self._home and self._home != home:
            raise TypeError(f"x is {described(*home)}, but the first was {described(*self._home)}")
        self._home = home
        return self._follow(call), lent

    def _resume(self) -> Call:
        if not (self._state and self._home):
            raise ValueError(f"this {type(self).__name__} has been given no traces yet")
        return self._follow(Call(*self._home))

    def _follow(self, call: Call) -> Call:
        """Waits if the last call's work is on another stream."""
        if self._last and self._last[0] is not call.place:
            self._last[0].wait()
        self._last = None if call.device == HOST else (call.place, call.stream)
        return call

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied: make a new one")
