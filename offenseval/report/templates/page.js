"use strict";
const search = document.getElementById("search");
if (search) {
  const kind = document.getElementById("kind");
  // A search ignores case, accents, Arabic vowel marks and invisible characters.
  const fold = (text) => text.normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "").toLowerCase();
  const rows = [...document.querySelectorAll(".mistakes tbody tr")].map((row) => {
    const cells = [...row.cells].map((cell) => cell.textContent);
    return { row, text: fold(cells.join(" ")), kind: `${cells[1]} taken for ${cells[2]}` };
  });
  for (const name of [...new Set(rows.map((entry) => entry.kind))].sort()) {
    kind.add(new Option(name, name));
  }
  const filter = () => {
    const words = fold(search.value).split(/\s+/);
    let found = 0;
    for (const entry of rows) {
      const matches = ["", entry.kind].includes(kind.value) && words.every((word) => entry.text.includes(word));
      entry.row.hidden = !matches;
      found += matches;
    }
    document.getElementById("count").value = `${found} of ${rows.length}`;
  };
  search.addEventListener("input", filter);
  kind.addEventListener("input", filter);
  filter();
}
