"""The ways in which servers limit requests. `wait(now)` is 0 for a request that is let in."""

from collections import deque


class SlidingWindow:
    def __init__(self, rpm, seconds=60.0):
        self.allowed, self.seconds, self.times = round(rpm * seconds / 60), seconds, deque()

    def wait(self, now):
        while self.times and self.times[0] <= now - self.seconds:
            self.times.popleft()
        if len(self.times) >= self.allowed:
            return self.times[0] + self.seconds - now
        self.times.append(now)
        return 0


class FixedWindow:
    def __init__(self, rpm, seconds=60.0):
        self.allowed, self.seconds, self.ends, self.used = round(rpm * seconds / 60), seconds, None, 0

    def wait(self, now):
        if self.ends is None:
            self.ends = now
        while now >= self.ends:
            self.ends, self.used = self.ends + self.seconds, 0
        if self.used >= self.allowed:
            return self.ends - now
        self.used += 1
        return 0


class TokenBucket:
    """Holds `seconds` worth of requests."""

    def __init__(self, rpm, seconds=60.0):
        self.rate, self.filled_at = rpm / 60, None
        self.size = self.level = self.rate * seconds

    def wait(self, now):
        if self.filled_at is not None:
            self.level = min(self.size, self.level + (now - self.filled_at) * self.rate)
        self.filled_at = now
        if self.level < 1:
            return (1 - self.level) / self.rate
        self.level -= 1
        return 0
