// The heat maps of profile.py. Chart.js draws the axes, and the cells are one stretched image.
"use strict";

// Light to dark, so that the order survives any colour blindness.
const RAMP = [[253, 224, 110], [120, 198, 190], [34, 110, 175], [12, 28, 84]];
const EMPTY = [240, 240, 240];

function shade(share) {
  const along = share * (RAMP.length - 1);
  const from = Math.min(Math.floor(along), RAMP.length - 2);
  return RAMP[from].map((part, channel) => part + (RAMP[from + 1][channel] - part) * (along - from));
}

function heatAxis(title, names, more) {
  const every = Math.ceil(names.length / 100);
  const afterBuildTicks = (axis) => {
    axis.ticks = upTo(names.length).filter((value) => value % every === 0).map((value) => ({ value }));
  };
  const ticks = { maxRotation: 0, autoSkipPadding: 10, callback: (value) => shortened(names[value], 14) };
  const range = { min: -0.5, max: names.length - 0.5 };
  return { type: "linear", title: axisTitle(title), grid: { display: false }, afterBuildTicks, ticks, ...range, ...more };
}

async function drawHeatMap(index) {
  const { rows, columns, down, across, layers } = DATA.heatmap;
  const values = await unpack(layers[index]);
  const sorted = values.filter(known).sort();
  // One giant would leave every other cell pale.
  const top = Math.max(0, sorted[Math.floor(0.98 * sorted.length)] ?? 0);
  const image = new ImageData(columns.length, rows.length);
  values.forEach((value, cell) => {
    image.data.set([...(known(value) ? shade(Math.min(1, Math.max(0, value / top || 0))) : EMPTY), 255], 4 * cell);
  });
  const cells = await createImageBitmap(image);
  const host = byId("heatmap");
  const canvas = host.querySelector("canvas");
  Chart.getChart(canvas)?.destroy();
  canvas.parentNode.style.height = `${70 + Math.max(rows.length, Math.min(490, 26 * rows.length))}px`;
  const ramp = element("i", { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((colour) => `rgb(${colour})`)})`;
  const reading = element("output", {}, "Point at a cell to read it.");
  const scale = element("span", {}, "0", ramp, `${amount(top)}${top < sorted.at(-1) ? " and more" : ""}; grey: no data`);
  host.querySelector(".legend").replaceChildren(scale);
  byId("reading").replaceChildren(reading);
  const onHover = (event, _, { scales: { x, y } }) => {
    const [row, column] = [Math.round(y.getValueForPixel(event.y)), Math.round(x.getValueForPixel(event.x))];
    if (rows[row] === undefined || columns[column] === undefined) return;
    reading.textContent = `${down} ${rows[row]} · ${across} ${columns[column]}: ${amount(values[row * columns.length + column])}`;
  };
  const afterDraw = ({ ctx, chartArea: area }) => {
    ctx.imageSmoothingEnabled = false;
    ctx.drawImage(cells, area.left, area.top, area.width, area.height);
  };
  const scales = { x: heatAxis(across, columns), y: heatAxis(down, rows, { reverse: true }) };
  new Chart(canvas, { type: "scatter", options: { scales, onHover }, plugins: [{ id: "cells", afterDraw }] });
}

byId("layers").onchange = ({ target }) => drawHeatMap(target.selectedIndex);
drawHeatMap(0);
