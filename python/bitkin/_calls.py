"""Runs the library's calls on one thread of their own.

Kokkos takes work only from the thread that initialized it, and OpenMP's settings belong to a thread. The caller
meanwhile waits in Python, where it can handle Ctrl-C and show the progress.
"""

from __future__ import annotations

import atexit
import enum
import logging
import numbers
import os
import queue
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Generic, Literal, TypedDict, TypeVar

from bitkin import _core

T = TypeVar("T")
_LOG = logging.getLogger("bitkin")
_POLL_SECONDS = 0.1


class DataWarning(UserWarning):
    """Something in the data may make a result misleading."""


class Options(TypedDict, total=False):
    """The keywords of every function that computes.

    device: "auto" takes a GPU if there is one, "gpu" never falls back, and a number is a GPU's index.
    threads: The most host threads to use. The default is all that the process may use.
    progress: True shows the progress on stderr. A function is called with the fraction that is done.
    """

    device: Literal["auto", "cpu", "gpu"] | int
    threads: int
    progress: bool | Callable[[float], object]


def choice(name: str, value: object, choices: Mapping[Any, T] | type[T]) -> T:
    """The entry of a mapping, or the member of an enumeration, that the argument `name` asks for."""
    known: Mapping[Any, T] = choices.__members__ if isinstance(choices, enum.EnumMeta) else choices  # type: ignore[assignment]
    if value not in known:
        raise ValueError(f"{name} is {value!r}; expected {', '.join(map(repr, known))}")
    return known[value]


def whole(name: str, value: object, low: int = 0, high: int = 2**62) -> int:
    """A whole number, which may be written as 1e6."""
    if not isinstance(value, numbers.Real) or not low <= value <= high or value % 1 != 0:  # type: ignore[operator]
        raise ValueError(f"{name} is {value!r}; expected a whole number from {low} to {high}")
    return int(value)  # type: ignore[call-overload,no-any-return]


def real(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} is {value!r}; expected a number")
    return float(value)


class _Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.work = work
        self.is_cancelled = False
        self.error: BaseException | None = None
        self.result: T
        self.done = threading.Event()


class _Worker:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job[Any] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._running: _Job[Any] | None = None
        self._is_stopped = False

    def submit(self, job: _Job[Any]) -> None:
        with self._lock:
            if not self._is_stopped:
                if self._thread is None:
                    self._thread = threading.Thread(target=self._serve, name="bitkin", daemon=True)
                    self._thread.start()
                self._jobs.put(job)
                return
        # An exit handler may still compute, but a daemon thread must not be in the library when Python exits.
        if threading.current_thread() is threading.main_thread():
            self._run(job)

    def cancel(self, job: _Job[Any]) -> None:
        """Does not wait: the job keeps what it uses alive until it has ended."""
        with self._lock:
            job.is_cancelled = True
            if job is self._running:
                _core.set_interrupted(True)

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            _core.set_interrupted(True)
        self._jobs.put(None)
        if self._thread is not None:
            self._thread.join()

    def _serve(self) -> None:
        while (job := self._jobs.get()) is not None:
            if not self._is_stopped:
                self._run(job)
            del job

    def _run(self, job: _Job[Any]) -> None:
        with self._lock:
            if job.is_cancelled:
                return
            self._running = job
            _core.set_interrupted(False)
        try:
            job.result = job.work()
        except BaseException as error:
            job.error = error
        self._running = None
        # A daemon thread whose job was stopped by the exit stays asleep, instead of printing a traceback.
        if not self._is_stopped or threading.current_thread() is not self._thread:
            job.done.set()


def _renew_worker() -> None:
    global _worker
    _worker = _Worker()


_worker = _Worker()
os.register_at_fork(after_in_child=_renew_worker)
atexit.register(lambda: _worker.stop())


def _print_progress(share: float) -> None:
    print(f"\rbitkin: {share:4.0%}", end="\n" if share == 1 else "", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    """Attributes the warning to the first line outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(text, DataWarning, stacklevel=level)


def _new_call(options: Options) -> _core.Call:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    device = options.get("device", "auto")
    threads = whole("threads", options["threads"], 1, 2**31 - 1) if "threads" in options else 0
    if isinstance(device, str):
        return _core.Call(choice("device", device, _core.Device), -1, threads)
    return _core.Call(_core.Device.gpu, whole("device", device, 0, 9999), threads)


def run(work: Callable[[_core.Call], T], options: Options) -> T:
    """Returns work(call), and passes on the call's notes and warnings."""
    call = _new_call(options)
    progress = options.get("progress")
    show = progress if callable(progress) else _print_progress if progress else None
    job = _Job(lambda: work(call))
    try:
        _worker.submit(job)
        while not job.done.wait(_POLL_SECONDS):
            if show is not None:
                show(min(call.progress, 0.99))
    except BaseException:
        _worker.cancel(job)
        raise
    for note in call.notes:
        _LOG.info("%s", note)
    for text in call.warnings:
        warn(text)
    if job.error is not None:
        raise job.error
    if show is not None:
        show(1.0)
    return job.result
