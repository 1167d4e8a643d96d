"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// An entry such as "1,234", "77.4% ± 1.2%" or "inf" sorts by its first number.
function sortKey(cell, isNumber) {
  const text = cell.textContent.trim();
  if (!isNumber) return text || null;
  const number = parseFloat(text.replaceAll(",", "").replace("< ", "-").replace(/^(-?)inf/, "$1Infinity"));
  return Number.isNaN(number) ? null : number;
}

function sorted(rows, column, isNumber, sign) {
  const compare = isNumber ? (a, b) => (a > b) - (a < b) : collator.compare;
  return rows
    .map((row) => [sortKey(row.cells[column], isNumber), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b)))
    .map(([, row]) => row);
}

// A heading sorts upwards, then downwards, then puts the rows back. Empty entries go last.
function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.lastElementChild.cells];
  if (rows.length < 2) return;
  for (const [column, heading] of headings.entries()) {
    if (!heading.textContent) continue;
    // Browsers do not repeat a real button at the top of each printed page.
    const button = Object.assign(document.createElement("span"), { role: "button", tabIndex: 0, title: "Sort" });
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      heading.click();
    });
    heading.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const other of headings) other.removeAttribute("aria-sort");
      if (order) heading.setAttribute("aria-sort", order);
      table.classList.toggle("sorted", Boolean(order));
      const sign = order === "ascending" ? 1 : -1;
      body.append(...(order ? sorted(rows, column, heading.classList.contains("n"), sign) : rows));
    });
  }
}

document.querySelectorAll("table").forEach(makeSortable);

function openLinkedCell(hash) {
  const part = hash.startsWith("#cell-") && document.getElementById(hash.slice(1));
  if (part) part.open = true;
}

openLinkedCell(location.hash);
addEventListener("hashchange", () => openLinkedCell(location.hash));
addEventListener("click", (event) => openLinkedCell(event.target.closest("a")?.hash ?? ""));

const unfold = document.getElementById("unfold");
unfold.hidden = false;
unfold.addEventListener("click", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

// Paper cannot scroll. A table of this many pixels on the screen just fits a page, upright or turned.
const UPRIGHT = 920, TURNED = 1360, SMALLEST = 0.8;
addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll("table")) {
    const isTurned = UPRIGHT / table.offsetWidth < SMALLEST;
    table.closest("details").classList.toggle("turned", isTurned);
    table.style.setProperty("--fit", Math.min(1, (isTurned ? TURNED : UPRIGHT) / table.offsetWidth));
  }
});
