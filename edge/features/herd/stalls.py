"""Parse stall ranges such as "1-12, 15" or "A01-A12", and assign weaned sows to them."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from edge.common.types.errors import UserError
from edge.features.herd.commands import MAX_WEANING_BATCH
from edge.features.herd.events import AnyEvent, Stall, Weaning

# The upper bound may repeat the prefix: "A1-A12", "A1-12", "row-1..row-9".
_RANGE = re.compile(r"(?P<prefix>.{0,60}?)(\d{1,9})\s*(?:-|–|\.\.)\s*(?P=prefix)?(\d{1,9})")


def build_weaning_events(
    sows: Sequence[str], stalls: str, time: datetime, known_animals: Container[str] = ()
) -> list[AnyEvent]:
    """Expand each ascending range in `sows` that is not itself one of `known_animals`."""
    animals = _limit_batch("sows", (a for part in sows for a in _expand_sows(part, known_animals)))
    names = parse_stall_names(stalls)
    _reject_duplicates("sow", animals)
    _reject_duplicates("stall", names)
    if names and len(names) < len(animals):
        raise UserError(
            f"{len(animals)} sows do not fit the {len(names)} stalls {stalls}. Name more."
        )
    return [
        *(Weaning(animal=animal, time=time) for animal in animals),
        *(Stall(animal=a, time=time, stall=name) for a, name in zip(animals, names, strict=False)),
    ]


def parse_stall_names(text: str) -> list[str]:
    parts = filter(None, map(str.strip, re.split(r"[,;]", text)))
    return _limit_batch(f"stalls {text!r:.80}", (n for part in parts for n in _expand_range(part)))


def _limit_batch(description: str, names: Iterable[str]) -> list[str]:
    batch = list(islice(names, MAX_WEANING_BATCH + 1))
    if len(batch) > MAX_WEANING_BATCH:
        raise UserError(f"{description}: more than {MAX_WEANING_BATCH}. Name fewer.")
    return batch


def _expand_sows(part: str, known_animals: Container[str]) -> Iterable[str]:
    match = _RANGE.fullmatch(part)
    # An id such as "2024-15" is not a range.
    is_range = match and int(match[2]) < int(match[3]) and part not in known_animals
    return _expand_range(part) if is_range else (part,)


def _expand_range(part: str) -> Iterator[str]:
    match = _RANGE.fullmatch(part)
    if not match:
        yield part
        return
    prefix, first, last = match.groups()
    width = max((len(end) for end in (first, last) if end.startswith("0")), default=0)
    step = 1 if int(first) <= int(last) else -1
    for number in range(int(first), int(last) + step, step):
        yield f"{prefix}{number:0{width}}"


def _reject_duplicates(noun: str, names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise UserError(f"{noun} {name} is named {count} times. Name each once.")
