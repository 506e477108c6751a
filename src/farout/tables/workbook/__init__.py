"""Excel workbooks: reading the table on one sheet, and changing it in place."""

from farout.tables.workbook.reading import Workbook

__all__ = ["Workbook"]
