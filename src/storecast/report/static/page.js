// What every page needs: its data, number formats, and tables. Users' text enters the page as text nodes only.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);
const BLANK = "–";
const byId = (id) => document.getElementById(id);
const narrow = () => innerWidth <= 640;
const known = Number.isFinite;
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

function formatter(decimals, options) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, roundingMode: "halfEven" };
  const format = new Intl.NumberFormat("en-US", { ...digits, ...options }).format;
  return (value) => (known(value) ? format(value) : BLANK);
}

// The same rule as `amount` in formats.py.
function amounts(options) {
  const formats = [0, 1, 2].map((decimals) => formatter(decimals, options));
  return (value) => {
    const size = Math.abs(value);
    return formats[size >= 100 || Number.isInteger(value) ? 0 : size >= 10 ? 1 : 2](value);
  };
}

const amount = amounts();
const signedAmount = amounts({ signDisplay: "exceptZero" });
const percent = formatter(1, { style: "percent" });
const signedPercent = formatter(1, { style: "percent", signDisplay: "exceptZero" });

// The inverse of `pack` in packing.py.
async function unpack({ type, bytes }) {
  const Type = { uint8: Uint8Array, uint16: Uint16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array }[type];
  const deflated = new Blob([Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0))]);
  const stream = deflated.stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const size = Type.BYTES_PER_ELEMENT;
  const count = planes.length / size;
  const joined = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let index = 0; index < count; index++) joined[index * size + plane] = planes[plane * count + index];
  }
  return new Type(joined.buffer);
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;

// Orders words or numbers; blanks come last either way.
function ordering(descending) {
  return (left, right) => {
    const [a, b] = descending ? [right, left] : [left, right];
    return typeof a === "string" ? naturally(a, b) : known(right) - known(left) || a - b || 0;
  };
}

// `columns` have a `title`, a `cell(row)` and perhaps a `className`; `heading` may turn a title into a control.
function table(columns, rows, heading = (column) => element("th", {}, column.title)) {
  const styled = (cell, column) => Object.assign(cell, { className: column.className ?? "" });
  const line = (row) => element("tr", {}, ...columns.map((column) => styled(element("td", {}, column.cell(row)), column)));
  const head = element("tr", {}, ...columns.map((column) => styled(heading(column), column)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...rows.map(line)));
}

function sortBy(heading) {
  const words = heading.classList.contains("words");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : !words;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const value = (row) => {
    const { textContent: text, dataset } = row.cells[heading.cellIndex];
    if (dataset.rank) return Number(dataset.rank);
    return words ? text : parseFloat(text.replace(/[,<]/g, ""));
  };
  const body = heading.closest("table").tBodies[0];
  const order = ordering(descending);
  body.append(...[...body.rows].sort((a, b) => order(value(a), value(b))));
}

// Folded here, not in the HTML, so that a viewer with no scripts shows every row.
for (const frame of document.querySelectorAll(".scroll")) {
  const count = frame.querySelectorAll("tbody tr").length;
  if (count <= 12) continue;
  frame.classList.add("folded");
  const more = element("button", { className: "more" }, `Show all ${amount(count)}`);
  more.onclick = () => (more.textContent = frame.classList.toggle("folded") ? `Show all ${amount(count)}` : "Show fewer");
  frame.after(more);
}

// A list that chooses which of its panels is on screen. Paper, and a viewer with no scripts, get them all.
for (const list of document.querySelectorAll("select[data-panels]")) {
  const panels = list.closest("section").querySelectorAll(".panel");
  const show = () => panels.forEach((panel, at) => panel.classList.toggle("away", at !== list.selectedIndex));
  list.addEventListener("change", show);
  show();
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
