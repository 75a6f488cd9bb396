"""Say which OpenCL device a pyopencl program runs on, with one string.

    device = opencl_target.select("has=fp64; $OPENCL_TARGET")
    context = opencl_target.context("type=gpu | type=cpu")

The string is a *target*, and `opencl-target list` shows one for each device. With no target, each
function takes the value of OPENCL_TARGET, and if that is empty or unset, the best device. The C
library makes every choice, so a target means the same here as in C and to the command.
"""

from __future__ import annotations

import ctypes
import warnings

try:
    import pyopencl
except ModuleNotFoundError as missing:
    if missing.name != "pyopencl":
        raise
    raise ModuleNotFoundError(
        "the opencl_target module gives pyopencl's devices, so it needs `pip install pyopencl`",
        name="pyopencl",
    ) from None

from . import _library

__all__ = [
    "BadTarget",
    "DriverError",
    "DriverWarning",
    "Error",
    "NoMatch",
    "context",
    "identify",
    "select",
    "select_all",
]


class Error(Exception):
    """The base of this module's errors. Its text is meant for your user."""


class NoMatch(Error):
    """Every driver answered, and no device matches. The text says why each one does not."""


class BadTarget(Error):
    """The target is malformed, or cannot be used here. The text gives the likely fix."""


class DriverError(Error):
    """A driver or the loader failed, and so there is no result."""


class DriverWarning(RuntimeWarning):
    """A device was selected, but a driver that failed on the way may have had a better one."""


_EXCEPTIONS = {kind.__name__: kind for kind in (NoMatch, BadTarget, DriverError)}


def select(target: str | None = None) -> pyopencl.Device:
    """Return the best device that matches `target`.

    Raises NoMatch, BadTarget or DriverError.
    """
    handle = ctypes.c_void_p()
    _check(_library.find(_encoded(target), None, handle))
    return _device(handle.value)


def select_all(target: str | None = None) -> list[pyopencl.Device]:
    """Return every device that matches `target`, best first, or the N that `count=N` asks for.

    The list is never empty, and its devices may be on different platforms. Raises as `select` does.
    """
    text, count, room = _encoded(target), ctypes.c_uint32(), 16
    while True:
        handles = (ctypes.c_void_p * room)()
        status = _library.find_all(text, room, handles, count)
        if count.value <= room:
            _check(status)
            return [_device(handle) for handle in handles[:count.value]]
        room = count.value


def context(target: str | None = None) -> pyopencl.Context:
    """Return a new context on the device that `select` gives for `target`.

    Raises as `select` does, and DriverError if the driver refuses to make the context.
    """
    status = ctypes.c_int32()
    handle = _library.context(_encoded(target), None, status)
    # pyopencl takes the context over first, so that it is released even if a warning is raised.
    made = [pyopencl.Context.from_int_ptr(handle, retain=False)] if handle else []
    _check(status.value)
    return made[0]


def identify(device: pyopencl.Device) -> str:
    """Return a target to save, which selects `device` again in later runs.

    If the device is gone by then, it selects nothing rather than another. Raises Error for a
    sub-device, and for a device that its driver fails to describe.
    """
    # Other pyopencl objects have a handle too, and a driver may crash on the wrong kind.
    if not isinstance(device, pyopencl.Device):
        raise TypeError(f"expected a pyopencl.Device, not {type(device).__name__}")
    text = ctypes.create_string_buffer(128)
    if not _library.identify(device.int_ptr, text, len(text)):
        raise Error("this device has no id: it is a sub-device, or its driver fails to describe it")
    return text.value.decode()


def _encoded(target: str | None) -> bytes | None:
    if target is None:
        return None
    if not isinstance(target, str):
        raise TypeError(f"a target is a str, such as 'type=gpu', not {type(target).__name__}")
    # C would stop reading at the NUL, and what is left may select another device.
    if "\0" in target:
        raise BadTarget("bad target: it holds a NUL character")
    return target.encode(errors="surrogatepass")


def _check(status: int) -> None:
    """Raise or warn of what the library's last call has to say, at our caller's caller."""
    message = _library.last_error().decode(errors="replace")
    if status != 0:
        raise _EXCEPTIONS[_library.last_exception().decode()](message)
    if message:
        warnings.warn(f"passed over {message}", DriverWarning, stacklevel=3)


def _device(handle: int | None) -> pyopencl.Device:
    # The handle needs no release, and OpenCL 1.1 drivers crash when asked to retain one.
    return pyopencl.Device.from_int_ptr(handle or 0, retain=False)
