"""Which outputs are already in place, so that a run that ends early can say so truly."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from farout._wording import listing


@dataclass
class Written:
    whole: list[str] = field(default_factory=list)
    # The output that is being put in place.
    begun: str | None = None

    def summary(self) -> str:
        sentences = []
        if self.whole:
            sentences.append(f"Already written in full: {listing(self.whole)}.")
        if self.begun:
            sentences.append(f"What went to {self.begun} may be incomplete.")
        return " ".join(sentences) or "No output was written."


_current: ContextVar[Written] = ContextVar("written")


@contextmanager
def recording() -> Iterator[Written]:
    """A record of the outputs written inside this block. An inner block shares that of the outer one."""
    written = _current.get(Written())
    token = _current.set(written)
    try:
        yield written
    finally:
        _current.reset(token)
