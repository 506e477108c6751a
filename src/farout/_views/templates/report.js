"use strict";
const table = document.querySelector(".findings");
if (table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headers = [...table.tHead.rows[0].cells].slice(0, -1);
  const [filter, column, kind, shown] = ["filter", "by-column", "by-kind", "shown"].map((id) => document.getElementById(id));
  // Column names are in every row, so only the cells are searched.
  const words = new Map(rows.map((row) => {
    const cells = [...row.querySelectorAll("td:not(.why, .decide), summary, dd")];
    return [row, cells.map((cell) => cell.textContent).join("\n").toLowerCase().replaceAll(",", "")];
  }));

  const applyFilters = () => {
    const wanted = filter.value.trim().toLowerCase().replaceAll(",", "");
    for (const row of rows) {
      const chosen = [[column, row.dataset.column], [kind, row.dataset.kind]].every(([list, own]) => !list.value || list.value === own);
      row.hidden = !chosen || !words.get(row).includes(wanted);
    }
    shown.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };

  const sortBy = (header, place) => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = (a, b) => "key" in a.dataset
      ? (Number(a.dataset.key) || 0) - (Number(b.dataset.key) || 0)
      : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    body.append(...[...rows].sort((a, b) => sign * order(a.cells[place], b.cells[place])));
  };

  headers.forEach((header, place) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(header, place));
  });
  [filter, column, kind].forEach((control) => control.addEventListener("input", applyFilters));
  for (const link of document.querySelectorAll("a[data-column]")) {
    link.addEventListener("click", () => { column.value = link.dataset.column; applyFilters(); });
  }
  for (const link of table.querySelectorAll("a")) {
    link.addEventListener("click", () => { document.querySelector(link.hash).open = true; });
  }
  // After Back, a browser fills the controls in again without telling.
  addEventListener("pageshow", () => setTimeout(applyFilters));
  document.querySelector(".controls").hidden = false;
  applyFilters();
}
