// Copying and saving tables and figures.

// A spreadsheet would run such text as a formula.
function asText(cell) {
  const text = cell.textContent.trim();
  const isNumber = cell.matches("td.n") && /^-[\d.,]+%?$/.test(text);
  return /^[=+\-@]/.test(text) && !isNumber ? `'${text}` : text;
}

// A field for every column, so that a heading over several stays over the first of them.
function fields(table) {
  return [...table.rows].map((row) =>
    [...row.cells].flatMap((cell) => [asText(cell), ...Array(cell.colSpan - 1).fill("")]),
  );
}

function delimited(table, separator) {
  const quoted = (text) => (text.includes('"') || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text);
  return fields(table).map((row) => row.map(quoted).join(separator)).join("\n") + "\n";
}

function plainHtml(table) {
  const copy = table.cloneNode(true);
  for (const cell of copy.querySelectorAll("th, td")) {
    cell.textContent = asText(cell);
    if (cell.matches(".n")) cell.setAttribute("align", "right");
    if (cell.matches(".best")) cell.style.fontWeight = "bold";
    cell.removeAttribute("class");
  }
  return copy.outerHTML;
}

function select(table) {
  getSelection().selectAllChildren(table);
}

// A selection from the headings to the last row is copied as the whole table.
addEventListener("copy", (event) => {
  const selection = getSelection();
  const range = selection.rangeCount && selection.getRangeAt(0);
  const touched = range ? [...document.querySelectorAll("table")].filter((one) => range.intersectsNode(one)) : [];
  const [table] = touched;
  if (touched.length !== 1 || !table.closest("details").contains(range.commonAncestorContainer)) return;
  if (!range.intersectsNode(table.tHead) || !range.intersectsNode(table.rows[table.rows.length - 1])) return;
  event.clipboardData.setData("text/plain", delimited(table, "\t"));
  event.clipboardData.setData("text/html", plainHtml(table));
  event.preventDefault();
});

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
}

function controls(actions) {
  const bar = Object.assign(document.createElement("p"), { className: "controls" });
  for (const [label, action] of Object.entries(actions)) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    button.addEventListener("click", () => action(button));
    bar.append(button);
  }
  return bar;
}

for (const table of document.querySelectorAll("table")) {
  const cell = table.closest(".cell")?.id.replace("cell-", "");
  const name = [cell, table.dataset.name].filter(Boolean).join("-");
  table.parentElement.after(
    controls({
      Copy(button) {
        select(table);
        // The newer clipboard interface needs a permission that a page opened from a file may lack.
        if (document.execCommand("copy")) button.textContent = "Copied";
        setTimeout(() => (button.textContent = "Copy"), 1500);
      },
      "Download CSV": () => download(`${name}.csv`, new Blob(["\ufeff", delimited(table, ",")], { type: "text/csv" })),
    }),
  );
}

const DOTS_A_POINT = 300 / 72;

function asSvg(figure) {
  const svg = figure.querySelector("svg").cloneNode(true);
  svg.style.strokeLinejoin = "round";
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function asPng(figure) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(asSvg(figure)) });
  await image.decode();
  const { width, height } = figure.querySelector("svg").viewBox.baseVal;
  const canvas = new OffscreenCanvas(width * DOTS_A_POINT, height * DOTS_A_POINT);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

for (const figure of document.querySelectorAll("figure")) {
  const name = figure.id.replace("figure-", "").replace("/", "-");
  figure.append(
    controls({
      "Download SVG": () => download(`${name}.svg`, asSvg(figure)),
      "Download PNG": async () => download(`${name}.png`, await asPng(figure)),
    }),
  );
}
