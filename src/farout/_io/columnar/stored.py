"""What Parquet and Arrow files share: rows stored in groups, each of which is read whole or from its start."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

# Given a name, a table of the columns that have it. Given None, all the columns.
Reader: TypeAlias = Callable[[str | None], pa.Table]


class StoredFile(ABC):
    """Holds nothing open, so that it can be sent to another process and a folder may have any number of them."""

    path: Path
    schema: pa.Schema
    # The rows of each group, and about how many 8-byte cells a row takes.
    group_rows: list[int]
    cells_in_row: int

    @abstractmethod
    def reader(self, groups: range) -> Reader:
        """Opens the file once for these groups, since opening takes time in proportion to its width."""

    @abstractmethod
    def batches(self, group: int, rows: int) -> Iterator[pa.RecordBatch]:
        """One group, so many rows at a time."""
