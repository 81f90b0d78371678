// Sorting and filtering for the tables of cases. After an edit, put this file's new hash into page.html's policy:
// openssl dgst -sha256 -binary tables.js | base64
const scales = { ns: 1e-9, µs: 1e-6, ms: 1e-3, nJ: 1e-9, µJ: 1e-6, mJ: 1e-3, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };
const quantity = /^(?:at least |at most |over |range )?(-?[\d.]+(?:e[-+]?\d+)?)(?:–[\d.]+)? ?([^\s,]*)/;

function number(text) {
  const match = quantity.exec(text);
  return match ? match[1] * (Object.hasOwn(scales, match[2]) ? scales[match[2]] : 1) : NaN;
}

// Numbers go by their value in any unit, then come texts, and empty cells stay last.
function compare(a, b, sign) {
  const [x, y] = [number(a), number(b)];
  return !a - !b || isNaN(x) - isNaN(y) || sign * (x - y || a.localeCompare(b, "en", { numeric: true }));
}

function sort(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const text = (row) => row.cells[heading.cellIndex].textContent;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => compare(text(a), text(b), sign)));
}

// A row stays if it, with its table's title, holds every word.
function filter(blocks, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const block of blocks) {
    const rows = [...block.querySelectorAll("tbody tr")];
    for (const row of rows) {
      const text = `${block.querySelector("h3").textContent} ${row.textContent}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    block.hidden = rows.every((row) => row.hidden);
  }
}

for (const part of document.querySelectorAll("section")) {
  const blocks = part.querySelectorAll(".cases");
  if (blocks.length) {
    const box = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter these rows", ariaLabel: "Filter" });
    box.addEventListener("input", () => filter(blocks, box.value));
    blocks[0].before(box);
  }
  for (const heading of part.querySelectorAll(".cases th")) {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    heading.replaceChildren(button);
    heading.addEventListener("click", () => sort(heading));
  }
}
