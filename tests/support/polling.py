"""Waits for a state change made by another process or thread."""

import time
from collections.abc import Callable


def wait_until[Result](
    condition: Callable[[], Result], timeout_seconds: float = 60, interval_seconds: float = 0.05
) -> Result:
    """Polls `condition` until its result is truthy, and returns that result."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The condition was still false after {timeout_seconds} s.")
        time.sleep(interval_seconds)
    return result
