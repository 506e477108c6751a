// Deciding on each finding. Progress is kept in this browser, and "Save decisions" writes the file for --decisions.
if (table) {
  const review = document.getElementById("review");
  const rows = [...table.tBodies[0].rows];
  const [all, progress, saved] = ["decide-all", "progress", "saved"].map((id) => document.getElementById(id));
  const name = (row) => `${row.dataset.key} ${row.dataset.row}`;
  const controls = (row) => [row.querySelector(".decide select"), row.querySelector(".decide input")];
  const LETTERS = { k: "keep", r: "repair", i: "impute", c: "cap", b: "blank", d: "drop", u: "" };

  // A browser may refuse storage to a local file. The review then lasts as long as the page.
  let decided = {};
  // The decisions that the report was made with. Those on no row here, such as every keep, are saved again as they are.
  const carried = [];
  for (const [key, number, word, value] of JSON.parse(review.dataset.earlier)) {
    const alike = word === "keep" ? [] : rows.filter((row) => row.dataset.key === key);
    const row = alike.length === 1 ? alike[0] : alike.find((own) => own.dataset.row === String(number));
    if (row) decided[name(row)] = [word, value];
    else carried.push([key, number ?? "", word, value]);
  }
  try { decided = JSON.parse(localStorage.getItem(review.dataset.store)) || decided; } catch {}

  const show = () => {
    for (const row of rows) row.classList.toggle("decided", name(row) in decided);
    progress.textContent = `${rows.filter((row) => name(row) in decided).length} of ${rows.length} decided`;
  };

  const decide = (row, word, value = "") => {
    const [choice, typed] = controls(row);
    if (![...choice.options].some((option) => option.value === word)) return;
    choice.value = word;
    if (typed) typed.value = value;
    if (word || value.trim()) decided[name(row)] = [word, value];
    else delete decided[name(row)];
  };

  const remember = () => {
    try { localStorage.setItem(review.dataset.store, JSON.stringify(decided)); } catch {}
    saved.hidden = true;
    show();
  };

  const move = (row, step) => {
    const visible = [...table.tBodies[0].rows].filter((own) => !own.hidden);
    visible[visible.indexOf(row) + step]?.focus();
  };

  for (const row of rows) {
    const [choice, typed] = controls(row);
    row.tabIndex = 0;
    choice.addEventListener("change", () => { decide(row, choice.value); remember(); });
    typed?.addEventListener("input", () => { decide(row, "", typed.value); remember(); });
    row.addEventListener("keydown", (event) => {
      if (event.target === typed && event.key === "Enter") { row.focus(); move(row, 1); }
      if (event.target !== row || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === "ArrowDown" || event.key === "ArrowUp") move(row, event.key === "ArrowDown" ? 1 : -1);
      else if (event.key === "Enter") row.querySelector("details").toggleAttribute("open");
      else if (event.key === "v") typed?.focus();
      else if (Object.hasOwn(LETTERS, event.key)) {
        decide(row, LETTERS[event.key]);
        remember();
        if (choice.value === LETTERS[event.key]) move(row, 1);
      } else return;
      event.preventDefault();
    });
  }

  all.addEventListener("change", () => {
    for (const row of rows) if (!row.hidden) decide(row, all.value === "undecided" ? "" : all.value);
    all.value = "";
    remember();
  });

  document.getElementById("save").addEventListener("click", () => {
    const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
    const here = rows.map((row) => [row.dataset.key, row.dataset.row, ...(decided[name(row)] || ["", ""])]);
    const lines = [...here, ...carried].map(([key, number, word, value]) => [key, number, word, value && quoted(value)].join(","));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([["key,row,decision,new_value", ...lines, ""].join("\n")], { type: "text/csv" }));
    link.download = review.dataset.file;
    link.click();
    saved.hidden = false;
  });

  // After Back, a browser puts its own memory of the controls in place.
  const restore = () => {
    for (const row of rows) decide(row, ...(decided[name(row)] || [""]));
    show();
  };
  addEventListener("pageshow", () => setTimeout(restore));
  restore();
  table.classList.add("reviewing");
  review.hidden = false;
}
