"""All that a workbook may contain for rows to be dropped from it.

Each thing listed either cannot refer to rows, or is moved by `dropping`. Anything else stops the drop.
"""

from farout._io.workbook.markup import Element, local_name, word_set
from farout._io.workbook.package import WORKBOOK_PART, Package
from farout._io.workbook.shift import Obstacle

_MOVED_PARTS = word_set("""
    officeDocument worksheet chartsheet table drawing chart chartUserShapes hyperlink comments threadedComment
    vmlDrawing calcChain pivotTable pivotCacheDefinition
""")
_HARMLESS_PARTS = word_set("""
    core-properties extended-properties extendedProperties custom-properties customProperties thumbnail
    classificationlabels customXml customXmlProps styles stylesWithEffects theme themeOverride sharedStrings
    sheetMetadata featurePropertyBag FeaturePropertyBag printerSettings image hdphoto chartStyle chartColorStyle
    person pivotCacheRecords externalLink externalLinkPath externalLinkLongPath xlPathMissing
""")
_WORKBOOK_ELEMENTS = word_set("""
    fileVersion fileSharing workbookPr absPath revisionPtr workbookProtection bookViews sheets functionGroups
    externalReferences definedNames calcPr customWorkbookViews pivotCaches webPublishing fileRecoveryPr
    calcFeatures extCalcPr version
""")
_SHEET_ELEMENTS = word_set("""
    sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges
    autoFilter sortState mergeCells phoneticPr conditionalFormatting conditionalFormattings dataValidations
    hyperlinks printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks ignoredErrors drawing
    legacyDrawing legacyDrawingHF picture tableParts sparklineGroups PLV
""")
# They refer only to the sheet that they are on.
_HARMLESS_ON_OTHER_SHEETS = {"customSheetViews", "scenarios", "cellWatches"}
_TABLE_ELEMENTS = {"autoFilter", "sortState", "tableColumns", "tableStyleInfo", "table"}
_WRAPPERS = {"extLst", "ext", "AlternateContent", "Choice", "Fallback"}

_IN_PLAIN_WORDS = {
    "vbaProject": "macros",
    "xlMacrosheet": "macros",
    "ctrlProp": "form controls",
    "control": "form controls",
    "oleObject": "embedded objects",
    "package": "embedded objects",
    "slicer": "slicers",
    "slicerCache": "slicers",
    "connections": "data connections",
    "queryTable": "data connections",
    "customSheetViews": "custom views",
    "chartEx": "newer kinds of chart",
}


def _unknown(kind: str, owner: str) -> Obstacle:
    return Obstacle(f"the {_IN_PLAIN_WORDS.get(kind, f'{kind!r} item')} in {owner}, which farout cannot adjust")


def check_package(package: Package) -> None:
    for relation in package.reachable(""):
        if relation.kind not in _MOVED_PARTS | _HARMLESS_PARTS:
            raise _unknown(relation.kind, "the workbook")
    _check_children(package.read(WORKBOOK_PART), _WORKBOOK_ELEMENTS, "the workbook")


def check_sheet(sheet: Element, name: str, *, loses_rows: bool) -> None:
    allowed = _SHEET_ELEMENTS if loses_rows else _SHEET_ELEMENTS | _HARMLESS_ON_OTHER_SHEETS
    _check_children(sheet, allowed, f"sheet {name!r}")


def check_table(table: Element) -> None:
    _check_children(table, _TABLE_ELEMENTS, f"table {table.get('displayName')}")


def _check_children(parent: Element, allowed: set[str], owner: str) -> None:
    for child in parent.iterchildren("*"):
        if local_name(child) in _WRAPPERS:
            _check_children(child, allowed, owner)
        elif local_name(child) not in allowed:
            raise _unknown(local_name(child), owner)
