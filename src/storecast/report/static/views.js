// Reads what explorer.py packed. A view is the chain, one value of a key, or a series; views come in order of
// importance, and only the first `DATA.charted` have lines.
"use strict";

// The [key, value] pairs that name a view. A value is undefined where the view sums over its key; a group that is
// not a key comes last, and names no series.
const naming = (values) =>
  values.flatMap((value, key) => (value === undefined ? [] : [[DATA.keys[key].name, value]])).slice(0, DATA.named);

async function readViews() {
  const [ids, amounts, growth, fallbacks, ...codes] = await Promise.all(
    [DATA.ids, DATA.amounts, DATA.growth, DATA.fallbacks, ...DATA.keys.map((key) => key.codes)].map(unpack),
  );
  return Array.from(ids, (id, place) => {
    const [forecast, low, high, moved] = upTo(4).map((row) => amounts[row * ids.length + place]);
    const values = codes.map((column, key) => DATA.keys[key].values[column[place]]);
    const parts = naming(values).map(([name, value]) => `${name} ${value}`);
    const label = parts.join(" · ") || DATA.whole;
    const fallback = DATA.reasons[fallbacks[place]];
    return { id, place, values, parts, label, forecast, low, high, moved, growth: growth[place], fallback };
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
  const spans = { observed: [0, history], imputed: [0, history], marks: [0, all] };
  const lines = {};
  for (const name of ["observed", "imputed", "marks", "forecast", "low", "high", "previous"]) {
    const [first, end] = spans[name] ?? [history, all];
    const start = (view.place % DATA.step) * (end - first);
    lines[name] = new Float64Array(all).fill(NaN);
    if (block[name]) lines[name].set((await unpack(block[name])).subarray(start, start + end - first), first);
  }
  return lines;
}

// Views that hold every word typed. Whole words count most, then the order typed, then importance.
function search(views, query) {
  const split = (text) => text.toLowerCase().split(/[\s·,]+/).filter(Boolean);
  const words = split(query);
  const found = [];
  for (const view of views) {
    view.text ??= view.label.toLowerCase();
    if (!words.every((word) => view.text.includes(word))) continue;
    const own = split(view.text);
    let [score, from] = [-view.parts.length, 0];
    for (const word of words) {
      const at = own.indexOf(word, from);
      score += at >= 0 ? 20 : own.includes(word) ? 10 : 0;
      from = Math.max(from, at + 1);
    }
    found.push({ view, score });
  }
  return found.sort((a, b) => b.score - a.score).map(({ view }) => view);
}

// Quoted for a POSIX shell, so that an id stays an argument when the command is pasted.
function chartCommand(view) {
  const quoted = (text) => (/^[\w=.+/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const pairs = naming(view.values).map((pair) => pair.join("="));
  return ["storecast chart CONFIG", ...pairs.map(quoted)].join(" ");
}
