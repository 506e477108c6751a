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


def highlight(package: Package, cells: list[Element]) -> None:
    """Cells share their formats, so a coloured cell gets a copy of its format that differs only in the fill."""
    styles = _editable_styles(package)
    formats, fills, coloured = styles.find("{*}cellXfs"), styles.find("{*}fills"), dict[int, str]()
    add_child(add_child(add_child(fills, "fill"), "patternFill", patternType="solid"), "fgColor", rgb=FLAG_COLOUR)
    for cell in cells:
        if (old := int(cell.get("s", 0))) not in coloured:
            coloured[old] = str(len(formats))
            # Spreadsheets show a cell whose format does not exist in the default one.
            formats.append(deepcopy(formats[old if old < len(formats) else 0]))
            formats[-1].attrib.update({"fillId": str(len(fills) - 1), "applyFill": "1"})
        cell.set("s", coloured[old])
    fills.set("count", str(len(fills)))
    formats.set("count", str(len(formats)))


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
