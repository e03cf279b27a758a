"""Compiled code, kept between runs: never beside the install, which may be read-only."""

import os
import threading
import warnings
from pathlib import Path
from types import FunctionType
from typing import Any

import platformdirs

_lock = threading.Lock()  # Numba's cache folder is one setting for the whole process.


def folder() -> Path | None:
    """The cache folder, or None if it cannot be written. TACTICS_CACHE moves it."""
    path = Path(os.environ.get("TACTICS_CACHE") or platformdirs.user_cache_dir("tactics"))
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return path if os.access(path, os.W_OK) else None


def compiled(source: FunctionType, signature: tuple[Any, ...], key: str, **options: Any) -> Any:
    """Numba's dispatcher for a function, which is renamed. `key` must cover all that it calls."""
    import numba

    source.__qualname__ = f"entry_{key}"  # Numba names its cache files after this.
    dispatcher: Any = numba.njit(source, **options)
    if home := folder():
        settings: Any = numba.config
        with _lock:
            theirs, settings.CACHE_DIR = settings.CACHE_DIR, str(home)
            try:
                dispatcher.enable_caching()
            finally:
                settings.CACHE_DIR = theirs
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        try:
            if not (home and _load(dispatcher, signature)):
                dispatcher.compile(signature)
        except numba.NumbaError:
            raise
        except Exception:  # Perhaps a damaged cache file or a full disk: do without them.
            for path in home.glob(f"*/*{key}*") if home else ():
                path.unlink(missing_ok=True)
            dispatcher = numba.njit(source, **options)
            dispatcher.compile(signature)
    return dispatcher


def _load(dispatcher: Any, signature: tuple[Any, ...]) -> bool:
    """Take cached code. Numba's own way imports the whole compiler: a third of a second."""
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.runtime import rtsys

    with global_compiler_lock:
        rtsys.initialize(dispatcher.targetctx)
        if result := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
            dispatcher.add_overload(result)
    return bool(result)
