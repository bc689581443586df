"""Limits the number of tags, without letting junk ids displace a real tag."""

from collections.abc import Callable, Iterable

from edge.common.types.readings import Fix
from edge.features.proximity.aggregation.accumulator import MAX_TAGS


class TagLimiter:
    """Admits `MAX_TAGS` tags of any kind, as many more that move, and every assigned tag."""

    def __init__(self, is_assigned: Callable[[str, float], bool], static_span_m: float) -> None:
        self._is_assigned, self._static_span_m = is_assigned, static_span_m
        self.tags: set[str] = set()
        # The first fix of each refused tag, oldest first.
        self._first_fixes: dict[str, Fix] = {}

    def reset_tags(self, tags: Iterable[str]) -> None:
        self.tags = set(tags)

    def try_admit_all(self, tags: list[str]) -> bool:
        """Admit `tags` and return True, unless they would exceed `MAX_TAGS`."""
        new_tags = set(tags) - self.tags
        if new_tags and len(self.tags) + len(new_tags) > MAX_TAGS:
            return False
        self.tags |= new_tags
        return True

    def select_admitted(self, fixes: list[Fix]) -> tuple[list[Fix], int]:
        """Return the fixes of admitted tags, and the number of refused fixes.

        A tag that is admitted for moving brings its first fix, without which it may seem static.
        """
        admitted, refused_count = [], 0
        for fix in fixes:
            if len(self.tags) < MAX_TAGS or self._is_assigned(fix.tag, fix.time):
                self.tags.add(fix.tag)
            elif (
                fix.tag not in self.tags and self._has_moved(fix) and len(self.tags) < 2 * MAX_TAGS
            ):
                self.tags.add(fix.tag)
                admitted.append(self._first_fixes.pop(fix.tag))
            if fix.tag in self.tags:
                admitted.append(fix)
            else:
                refused_count += 1
        return admitted, refused_count

    def _has_moved(self, fix: Fix) -> bool:
        first = self._first_fixes.setdefault(fix.tag, fix)
        if len(self._first_fixes) > MAX_TAGS:
            del self._first_fixes[next(iter(self._first_fixes))]
        return max(abs(fix.x - first.x), abs(fix.y - first.y)) > self._static_span_m
