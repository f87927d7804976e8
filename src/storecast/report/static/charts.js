// Draws a `Figure` of figures.py with Chart.js.
"use strict";

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#566170";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.display = false;

const STRIP = 26;
const BAR = 24;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const axisTitle = (text) => ({ display: Boolean(text), text: shortened(text, 48) });

function tickFormat(figure) {
  const notation = narrow() ? "compact" : "standard";
  const style = figure.shares ? "percent" : "decimal";
  return new Intl.NumberFormat("en-US", { style, notation, maximumSignificantDigits: 6 }).format;
}

function datasets(line, order, figure) {
  const shared = { line, label: line.name, data: line.values, borderColor: line.colour, backgroundColor: line.colour, order };
  if (figure.kind !== "line") return [{ ...shared, maxBarThickness: 56 }];
  // A value with no neighbour would draw no line, and so vanish.
  const alone = ({ dataIndex: at, dataset: { data } }) => !known(data[at - 1]) && !known(data[at + 1]);
  if (line.up_to) {
    const edge = { ...shared, borderWidth: 0, backgroundColor: `${line.colour}30`, pointRadius: (at) => (alone(at) ? 5 : 0) };
    return [edge, { ...edge, data: line.up_to, fill: "-1", upper: true }];
  }
  const dots = figure.labels.length <= 20 && !line.dashed;
  const borderWidth = line.dashed || figure.labels.length > 200 ? 1.3 : 2;
  const pointRadius = (at) => (dots || alone(at) ? 2.5 : 0);
  const segment = figure.breaks?.length && { borderColor: (to) => (figure.breaks.includes(to.p1DataIndex) ? "transparent" : undefined) };
  return [{ ...shared, ...(segment && { segment }), borderWidth, pointRadius, borderJoinStyle: "round", borderDash: line.dashed ? [5, 3] : [] }];
}

function legendEntry(chart, line, bars) {
  const swatch = element("i");
  const thick = line.up_to || bars;
  swatch.style.borderTop = `${thick ? 11 : 3}px ${line.dashed && !thick ? "dotted" : "solid"} ${line.colour}${line.up_to ? "30" : ""}`;
  const entry = element("button", { title: "Show or hide", ariaPressed: true }, swatch, line.name);
  entry.onclick = () => {
    const hidden = entry.classList.toggle("off");
    entry.ariaPressed = !hidden;
    for (const dataset of chart.data.datasets) if (dataset.line === line) dataset.hidden = hidden;
    chart.update();
  };
  return entry;
}

// Under the plot, a labelled strip for each mark. Behind it, a rule at each break and a tint from `figure.ahead` on.
function marksPlugin(figure, marks) {
  function beforeDatasetsDraw({ ctx, chartArea: area, scales: { x }, height }) {
    const half = area.width / Math.max(1, figure.labels.length - 1) / 2;
    const paint = (first, last, top, depth) => {
      const left = Math.round(Math.max(area.left, x.getPixelForValue(first) - half));
      const right = Math.round(Math.min(area.right, x.getPixelForValue(last) + half));
      ctx.fillRect(left, top, Math.max(1, right - left), depth);
    };
    const end = figure.labels.length - 1;
    ctx.save();
    ctx.fillStyle = "#0072b20c";
    if (figure.ahead >= 0) paint(figure.ahead, end, area.top, area.height);
    ctx.fillStyle = "#c3cad3";
    for (const at of figure.breaks ?? []) ctx.fillRect(x.getPixelForValue(at) - half, area.top, 1, area.height);
    ctx.font = `11px ${Chart.defaults.font.family}`;
    marks.forEach((mark, row) => {
      const top = height - STRIP * (marks.length - row) + 19;
      ctx.fillStyle = "#edf0f3";
      paint(0, end, top, 6);
      ctx.fillStyle = Chart.defaults.color;
      ctx.fillText(mark.name, area.left, top - 3);
      mark.on.forEach((on, at) => on && paint(at, at, top, 6));
    });
    ctx.restore();
  }
  return { id: "marks", beforeDatasetsDraw };
}

function tooltip(figure, marks) {
  const format = figure.shares ? percent : amount;
  const label = ({ dataset: { line }, dataIndex: at }) =>
    ` ${line.name}: ${format(line.values[at])}${line.up_to ? ` to ${format(line.up_to[at])}` : ""}`;
  const footer = ([item]) =>
    marks.filter((mark) => mark.on[item?.dataIndex]).map((mark) => mark.names?.[item.dataIndex] ?? mark.name);
  return { filter: (item) => !item.dataset.upper && known(item.raw), callbacks: { label, footer } };
}

function draw(host, figure) {
  const canvas = host.querySelector("canvas");
  Chart.getChart(canvas)?.destroy();
  const lines = figure.lines.filter((line) => line.values.some(known));
  const marks = (figure.marks ?? []).filter((mark) => mark.on.some(Boolean));
  const lying = figure.kind === "rows";
  const height = lying ? 70 + figure.labels.length * (BAR + 8 * (lines.length - 1)) : (figure.height ?? (narrow() ? 250 : 310));
  canvas.parentNode.style.height = `${height + STRIP * marks.length}px`;
  const name = (index) => shortened(figure.labels[index], narrow() ? 18 : 32);
  const names = {
    title: axisTitle(figure.across),
    stacked: figure.stacked,
    grid: { display: false },
    ticks: { maxRotation: 0, autoSkip: !lying, autoSkipPadding: figure.kind === "line" || figure.stacked ? 24 : 8, callback: name },
  };
  const format = tickFormat(figure);
  const values = {
    title: axisTitle(figure.unit),
    stacked: figure.stacked,
    beginAtZero: figure.from_zero ?? true,
    border: { display: false },
    grid: { color: "#edf0f3" },
    ticks: { maxTicksLimit: 9, maxRotation: 0, callback: (value) => format(value) },
  };
  const chart = new Chart(canvas, {
    type: figure.kind === "line" ? "line" : "bar",
    data: { labels: figure.labels, datasets: lines.flatMap((line, order) => datasets(line, order, figure)) },
    options: {
      indexAxis: lying ? "y" : "x",
      scales: lying ? { x: values, y: names } : { x: names, y: values },
      interaction: { mode: "index", intersect: false, axis: lying ? "y" : "x" },
      layout: { padding: { bottom: STRIP * marks.length } },
      plugins: { tooltip: tooltip(figure, marks) },
    },
    plugins: [marksPlugin(figure, marks)],
  });
  const entries = lines.map((line) => legendEntry(chart, line, figure.kind !== "line"));
  host.querySelector(".legend").replaceChildren(...(figure.lines.length > 1 || figure.stacked ? entries : []));
}

for (const host of document.querySelectorAll("figure[data-figures]")) {
  const figures = JSON.parse(host.dataset.figures);
  host.querySelector("select")?.addEventListener("change", (event) => draw(host, figures[event.target.selectedIndex]));
  draw(host, figures[0]);
}
