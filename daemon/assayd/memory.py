"""How the process gets and returns memory. Only glibc needs, and has, these calls."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
KEPT_BYTES = 32 * 2**20

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_one_heap() -> None:
    """Call before threads start.

    By default each thread gets a heap of its own, and each batch's buffers are returned to the
    system and faulted in again, which takes a tenth of the time.
    """
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
        _glibc.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES // 2)


def give_back() -> None:
    """Return to the system what loading a model or a burst of files has left free."""
    if _glibc:
        _glibc.malloc_trim(0)
