"""What `doctor` last found sound, by size and time, so that it need not read those files again."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mathmark.files.atomic import published
from mathmark.home import Home


class Checked:
    def __init__(self, home: Home, *, anew: bool = False) -> None:
        self._home, self._record = home, home.stages / "checked.json"
        self._before: dict[str, list[int]] = {}
        self._sound: dict[str, list[int]] = {}
        self.passed_over = 0
        if not anew:
            # Without a readable record, everything is checked.
            with suppress(OSError, ValueError, TypeError):
                self._before = dict(json.loads(self._record.read_bytes()))

    def is_sound(self, path: Path, check: Callable[[Path], bool], *companions: Path) -> bool:
        """`companions` are files whose change is also a change to `path`."""
        name, state = str(path.relative_to(self._home.root)), []
        for each in (path, *companions):
            with suppress(FileNotFoundError):
                state += [(found := each.stat()).st_size, found.st_mtime_ns]
        if self._before.get(name) == state:
            self.passed_over += 1
        elif not check(path):
            return False
        self._sound[name] = state
        return True

    def save(self) -> None:
        # In a read-only home, everything is read each time.
        with suppress(OSError), published(self._record) as temporary:
            temporary.write_text(json.dumps(self._sound))
