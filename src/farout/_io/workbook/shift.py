"""Where rows end up when some are deleted."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from farout._io.workbook.addresses import LAST_ROW, Area


class Obstacle(Exception):
    """Something that would not follow its rows. The message names it, to complete "could break ..."."""


@dataclass(frozen=True)
class Shift:
    # Ascending.
    dropped: list[int]

    def line(self, line: int) -> int:
        """The new number of a row. For a dropped row, that of the next one that stays."""
        return line - bisect_left(self.dropped, line)

    def last_line(self, line: int) -> int:
        """As `line`, but for a dropped row, that of the previous one that stays."""
        return line - bisect_right(self.dropped, line)

    def drops(self, line: int) -> bool:
        return self.line(line) != self.last_line(line)

    def rows_lost(self, area: Area) -> int:
        return bisect_right(self.dropped, area.bottom) - bisect_left(self.dropped, area.top)

    def area(self, area: Area) -> Area | None:
        """None if all its rows are dropped."""
        if self.rows_lost(area) == area.height:
            return None
        # A range to the foot of the sheet means "and everything below".
        bottom = LAST_ROW if area.bottom == LAST_ROW else self.last_line(area.bottom)
        return replace(area, top=self.line(area.top), bottom=bottom)

    def areas(self, text: str) -> str:
        """What remains of a list of ranges, such as "A2:A9 C4"."""
        moved = [self.area(Area.parse(part)) for part in text.split()]
        return " ".join(str(area) for area in moved if area)
