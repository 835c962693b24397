import time


def eventually(predicate, timeout=30, interval=0.02):
    """The first true value that `predicate` gives."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(interval)
    return value
