// Sorting, filling and downloading tables. Text reaches the page only through textContent.
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const cellText = (cell) => cell.dataset.value ?? cell.textContent;
const isNumber = (cell) => cell.classList.contains("number");

const columnOf = (table, heading) => [...table.tBodies[0].rows].map((row) => row.cells[heading.cellIndex]);

function sortBy(table, heading, direction) {
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = direction;
  const order = (a, b) => (isNumber(heading) ? a - b : a.localeCompare(b, "en", { numeric: true }));
  const compare = (a, b) => (a === "") - (b === "") || (direction === "ascending" ? 1 : -1) * order(a, b);
  const sorted = columnOf(table, heading).sort((a, b) => compare(cellText(a), cellText(b)));
  table.tBodies[0].append(...sorted.map((cell) => cell.parentNode));
  table.parentNode.scrollTop = 0;
}

function makeSortable(table) {
  for (const heading of table.tHead.rows[0].cells) {
    heading.classList.toggle("number", columnOf(table, heading).some(isNumber));
    const onclick = () => sortBy(table, heading, heading.ariaSort === "descending" ? "ascending" : "descending");
    heading.dataset.name = heading.textContent;
    heading.replaceChildren(element("button", { onclick }, heading.textContent));
  }
}

function showCount(table) {
  const count = table.tBodies[0].rows.length;
  byId(`${table.id}-count`).textContent = count > 10 ? `${count} rows` : "";
}

// A cell is text, an element, or [number, decimals].
function fillTable(table, headings, rows) {
  const cell = (value) =>
    Array.isArray(value)
      ? element("td", { className: "number" }, Number.isFinite(value[0]) ? value[0].toFixed(value[1]) : "")
      : element("td", {}, value);
  const before = table.querySelector("th[aria-sort]");
  table.tHead.rows[0].replaceChildren(...headings.map((name) => element("th", { scope: "col" }, name)));
  table.tBodies[0].replaceChildren(...rows.map((row) => element("tr", {}, ...row.map(cell))));
  makeSortable(table);
  showCount(table);
  const same = [...table.tHead.rows[0].cells].find((heading) => heading.textContent === before?.textContent);
  if (same) sortBy(table, same, before.ariaSort);
}

const visibleRows = (table) => [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells]);

function asCsv(table) {
  const isFormula = (cell) => !(cell.tagName === "TD" && isNumber(cell)) && /^'*[=+\-@\t\r]/.test(cellText(cell));
  const quoted = (cell) => `"${isFormula(cell) ? "'" : ""}${cellText(cell).replaceAll('"', '""')}"`;
  return visibleRows(table).map((row) => row.map(quoted).join(",") + "\n").join("");
}

function asLatex(table) {
  const escaped = (cell) => [...cellText(cell)].map((mark) => data.latex[mark] ?? mark).join("");
  const [headings, ...rows] = visibleRows(table);
  const line = (row) => row.map(escaped).join(" & ") + " \\\\";
  const alignment = headings.map((heading) => (isNumber(heading) ? "r" : "l")).join("");
  const lines = [`\\begin{tabular}{${alignment}}`, "\\toprule", line(headings), "\\midrule", ...rows.map(line)];
  return [...lines, "\\bottomrule", "\\end{tabular}\n"].join("\n");
}

function offerDownloads(after, name, formats) {
  const buttons = Object.entries(formats).map(([label, [suffix, content]]) => {
    const onclick = async () => {
      const href = URL.createObjectURL(new Blob([await content()]));
      element("a", { href, download: `${name}.${suffix}` }).click();
    };
    return element("button", { onclick, ariaLabel: `Download ${name} as ${label}` }, label);
  });
  after.after(element("div", { className: "downloads" }, ...buttons));
}

for (const table of document.querySelectorAll("table")) {
  makeSortable(table);
  offerDownloads(table.parentNode, table.id, { CSV: ["csv", () => asCsv(table)], LaTeX: ["tex", () => asLatex(table)] });
  table.parentNode.nextSibling.append(element("span", { id: `${table.id}-count` }));
  showCount(table);
}
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
