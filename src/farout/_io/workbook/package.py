"""The zip archive of a workbook: its parts, the relations between them, and a copy with some parts changed."""

import posixpath
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import IO
from urllib.parse import unquote

from farout._io.workbook.markup import Element, add_child, parse, remove, serialise

WORKBOOK_PART = "xl/workbook.xml"
_CONTENT_TYPES_PART = "[Content_Types].xml"


@dataclass(frozen=True)
class Relation:
    id: str
    # The last word of its type, such as "worksheet" or "image".
    kind: str
    # None for a target outside the archive.
    part: str | None


@dataclass(frozen=True)
class Tab:
    """A sheet as the workbook lists it."""

    name: str
    part: str
    kind: str
    visible: bool


def relations_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # Part names ignore case.
        self._entries = {name.lower(): name for name in archive.namelist()}
        self._changed: dict[str, Element] = {}
        self._deleted: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

    def _entry(self, part: str) -> str:
        return self._entries.get(part.lower(), part)

    def original(self, part: str) -> bytes:
        return self._archive.read(self._entry(part))

    def read(self, part: str) -> Element:
        """A part's tree. To keep changes to it, `put` it back."""
        entry = self._entry(part)
        return self._changed[entry] if entry in self._changed else parse(self.original(part))

    def put(self, part: str, root: Element) -> None:
        self._changed[self._entry(part)] = root

    def edit(self, part: str) -> Element:
        """A part's tree, whose changes are kept."""
        root = self.read(part)
        self.put(part, root)
        return root

    def relations(self, part: str) -> list[Relation]:
        """What a part refers to. The part "" stands for the archive itself."""
        if relations_part(part) not in self:
            return []
        found = []
        for link in self.read(relations_part(part)):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(part), link.get("Target", ""))).lstrip("/")
            if target not in self:
                target = unquote(target)
            inside = link.get("TargetMode") != "External" and target in self
            kind = link.get("Type", "").rpartition("/")[2]
            found.append(Relation(link.get("Id"), kind, self._entry(target) if inside else None))
        return found

    def related(self, part: str, kind: str) -> list[str]:
        return [relation.part for relation in self.relations(part) if relation.kind == kind and relation.part]

    def reachable(self, start: str) -> list[Relation]:
        """The relations of a part, those of their targets, and so on."""
        found, seen, waiting = [], {start}, [start]
        while waiting:
            for relation in self.relations(waiting.pop()):
                found.append(relation)
                if relation.part and relation.part not in seen:
                    seen.add(relation.part)
                    waiting.append(relation.part)
        return found

    @cached_property
    def tabs(self) -> list[Tab]:
        relations = {relation.id: relation for relation in self.relations(WORKBOOK_PART)}
        tabs = []
        for sheet in self.read(WORKBOOK_PART).iterfind("{*}sheets/{*}sheet"):
            relation = relations[next((value for key, value in sheet.items() if key.endswith("}id")), "")]
            visible = sheet.get("state", "visible") == "visible"
            tabs.append(Tab(sheet.get("name"), relation.part or "", relation.kind, visible))
        return tabs

    def _content_type_entry(self, root: Element, part: str) -> Element | None:
        entries = root.iterfind("{*}Override")
        return next((entry for entry in entries if entry.get("PartName").lower() == f"/{part.lower()}"), None)

    def set_content_type(self, part: str, content_type: str) -> None:
        root = self.read(_CONTENT_TYPES_PART)
        entry = self._content_type_entry(root, part)
        if entry is None:
            entry = add_child(root, "Override", PartName=f"/{part}")
        if entry.get("ContentType") != content_type:
            entry.set("ContentType", content_type)
            self.put(_CONTENT_TYPES_PART, root)

    def add_to_workbook(self, kind: str, part: str, content_type: str, root: Element) -> None:
        links = self.edit(relations_part(WORKBOOK_PART))
        sheet_type = next(link.get("Type") for link in links if link.get("Type").endswith("/worksheet"))
        own_type = sheet_type.removesuffix("worksheet") + kind
        add_child(links, "Relationship", Id=f"farout_{kind}", Type=own_type, Target=f"/{part}")
        self.set_content_type(part, content_type)
        self.put(part, root)

    def delete_from_workbook(self, kind: str) -> None:
        for relation in self.relations(WORKBOOK_PART):
            if relation.kind == kind and relation.part:
                self._deleted.add(relation.part)
                remove(next(link for link in self.edit(relations_part(WORKBOOK_PART)) if link.get("Id") == relation.id))
                entry = self._content_type_entry(self.edit(_CONTENT_TYPES_PART), relation.part)
                if entry is not None:
                    remove(entry)

    def write(self, out: IO[bytes]) -> None:
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as copy:
            for part in dict.fromkeys([*self._archive.namelist(), *self._changed]):
                if part in self._changed:
                    copy.writestr(part, serialise(self._changed[part]))
                elif part not in self._deleted:
                    copy.writestr(part, self._archive.read(part))

    def write_with(self, out: IO[bytes], part: str, content: bytes) -> None:
        """A quick, uncompressed copy for reading one sheet: its new content, and no other sheets."""
        other_sheets = {tab.part for tab in self.tabs} - {part}
        with zipfile.ZipFile(out, "w") as copy:
            for name in self._entries.values():
                if name not in other_sheets:
                    copy.writestr(name, content if name == part else self._archive.read(name))
