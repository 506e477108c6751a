"""Excel workbooks: reading the table on one sheet, and changing it in place."""

from farout._io.workbook.reading import Workbook

__all__ = ["Workbook"]
