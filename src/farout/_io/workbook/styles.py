"""Adding a colour to cells' formats."""

from copy import deepcopy

from farout._io.workbook.markup import Element, add_child, local_name, parse, recount
from farout._io.workbook.package import WORKBOOK_PART, Package

# Light amber, on which dark text stays readable.
FLAG_COLOUR = "FFFFD98C"

_STYLES_PART = "xl/styles.xml"
_STYLES_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.styles+xml"
_PLAIN_STYLES = b"""<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders><border/></borders>
<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"""


class Highlighter:
    """Cells share their formats, so a coloured cell gets a copy of its format that differs only in the fill."""

    def __init__(self, package: Package) -> None:
        styles = _editable_styles(package)
        self._formats = styles.find("{*}cellXfs")
        self._coloured: dict[int, str] = {}
        fills = styles.find("{*}fills")
        pattern = add_child(add_child(fills, "fill"), "patternFill", patternType="solid")
        add_child(pattern, "fgColor", rgb=FLAG_COLOUR)
        fills.set("count", str(len(fills)))
        self._fill = str(len(fills) - 1)

    def colour(self, cell: Element) -> None:
        old = int(cell.get("s", 0))
        if old not in self._coloured:
            # Spreadsheets show a cell whose format does not exist in the default one.
            new = deepcopy(self._formats[old if old < len(self._formats) else 0])
            new.attrib.update({"fillId": self._fill, "applyFill": "1"})
            self._formats.append(new)
            self._formats.set("count", str(len(self._formats)))
            self._coloured[old] = str(len(self._formats) - 1)
        cell.set("s", self._coloured[old])


def _editable_styles(package: Package) -> Element:
    """Some libraries leave out the styles, or the sections that they do not use. Those get plain ones."""
    plain_styles = parse(_PLAIN_STYLES)
    parts = package.related(WORKBOOK_PART, "styles")
    if not parts:
        package.add_to_workbook("styles", _STYLES_PART, _STYLES_TYPE, plain_styles)
        return plain_styles
    styles = package.edit(parts[0])
    # The format fixes the order of the sections, and only the number formats come before these.
    first_position = 0 if styles.find("{*}numFmts") is None else 1
    for position, plain in enumerate(list(plain_styles), first_position):
        own = styles.find("{*}" + local_name(plain))
        if own is None:
            styles.insert(position, plain)
        elif len(own) == 0:
            own.extend(plain)
            recount(own)
    return styles
