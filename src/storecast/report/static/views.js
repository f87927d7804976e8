// Reads what explorer.py packed. A view is the chain, one value of a key, or a series; views come in order of
// importance, and only the first `DATA.charted` have lines.
"use strict";

// The [key, value] pairs that name a view. A value is undefined where the view sums over its key; a group that is
// not a key comes last, and names no series.
const naming = (values) =>
  values.flatMap((value, key) => (value === undefined ? [] : [[DATA.keys[key].name, value]])).slice(0, DATA.named);

// The same rule as `addresses` in views.py.
const CHAIN = "#chain";
const addressOf = (view) => (view.parts.length ? `#${new URLSearchParams(naming(view.values))}` : CHAIN);

async function readViews() {
  const [ids, amounts, growth, fallbacks, areas, ...codes] = await Promise.all(
    [DATA.ids, DATA.amounts, DATA.growth, DATA.fallbacks, DATA.areas, ...DATA.keys.map((key) => key.codes)].map(unpack),
  );
  return Array.from(ids, (id, place) => {
    const [forecast, low, high, moved] = upTo(4).map((row) => amounts[row * ids.length + place]);
    const values = codes.map((column, key) => DATA.keys[key].values[column[place]]);
    const parts = naming(values).map(([name, value]) => `${name} ${value}`);
    const label = parts.join(" · ") || DATA.whole;
    const fallback = DATA.reasons[fallbacks[place]];
    const regions = DATA.regions[areas[place]];
    return { id, place, values, parts, label, forecast, low, high, moved, growth: growth[place], fallback, regions };
  });
}

const isSeries = (view) => !view.values.includes(undefined);
const isCharted = (view) => view.place < DATA.charted;
const holds = (outer, inner) =>
  outer !== inner && outer.values.every((value, key) => value === undefined || value === inner.values[key]);

// The lines of a view, each with a value or NaN for every date.
async function readLines(view) {
  const block = DATA.blocks[Math.floor(view.place / DATA.step)];
  const [all, history] = [DATA.dates.length, DATA.history];
  const spans = { observed: [0, history], imputed: [0, history], cleaned: [0, history], marks: [0, all], notes: [0, all] };
  const drivers = DATA.drivers.map((driver) => driver.line);
  const lines = {};
  for (const name of [...Object.keys(spans), "forecast", "low", "high", "previous", "statistical", ...drivers]) {
    const [first, end] = spans[name] ?? [history, all];
    const start = (view.place % DATA.step) * (end - first);
    lines[name] = new Float64Array(all).fill(NaN);
    if (block[name]) lines[name].set((await unpack(block[name])).subarray(start, start + end - first), first);
  }
  return lines;
}

// The events of the view's own regions. One that only some of them have says which.
function eventNames(view, period) {
  const names = (DATA.events[period] ?? []).flatMap(([name, regions]) => {
    const own = view.regions.filter((region) => regions.includes(region));
    if (regions.includes(null) || own.length === view.regions.length) return [name];
    return own.length ? [`${name} (${own.length > 3 ? `${own.length} regions` : own.join(", ")})`] : [];
  });
  return names.join(", ");
}

// Quoted for a POSIX shell, so that an id stays an argument when the command is pasted.
function chartCommand(view) {
  const quoted = (text) => (/^[\w=.+/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const pairs = naming(view.values).map((pair) => pair.join("="));
  return ["storecast chart CONFIG", ...pairs.map(quoted)].join(" ");
}
