"""What the work is doing now. The library only records it; the command shows it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass
class Status:
    stage: str = "starting"
    share: float | None = None
    compiling: bool = False


status = Status()


def stage(name: str) -> None:
    status.stage, status.share = name, None


def tracked(items: Iterable[Item], total: int) -> Iterator[Item]:
    for done, item in enumerate(items, 1):
        status.share = min(done / max(total, 1), 1.0)
        yield item
