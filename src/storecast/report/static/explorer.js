// The searchable chart and its drill-down.
"use strict";

const PAGE = 10;
const state = { views: [], view: null, lines: null, span: 0, list: 0, shown: PAGE, sort: null, descending: true };

const link = (view, text = view.label) => element("a", { href: addressOf(view) }, text);
const between = (low, high) => (known(low) ? `${amount(low)} to ${amount(high)}` : BLANK);
const hasMark = (name, period) => DATA.marks.includes(name) && Boolean((state.lines.marks[period] >> DATA.marks.indexOf(name)) & 1);
const lastYear = (period) => state.lines.observed[period - DATA.year] ?? NaN;
const markName = (name, period) => (name === DATA.eventMark ? eventNames(state.view, period) : name);

// Replaces what `host` holds, and gives the keyboard's focus back to the button of the same name.
function refill(host, ...children) {
  const focused = host.contains(document.activeElement) && document.activeElement.textContent;
  host.replaceChildren(...children);
  [...host.querySelectorAll("button")].find((button) => button.textContent === focused)?.focus({ preventScroll: true });
}

function showChoices(host, names, chosen, choose) {
  const button = (name, index) => element("button", { ariaPressed: index === chosen, onclick: () => choose(index) }, name);
  refill(host, ...(names.length > 1 ? names.map(button) : []));
}

function showChart() {
  const { lines } = state;
  showChoices(byId("spans"), DATA.spans.map(([name]) => name), state.span, (span) => {
    state.span = span;
    showChart();
  });
  const closed = (period) => byId("skip-closed")?.checked && hasMark(DATA.closedMark, period);
  // A holiday stays in sight, because it explains the days round it.
  const skipped = (period) => closed(period) && !hasMark(DATA.eventMark, period);
  const inSpan = upTo(DATA.dates.length).slice(Math.max(0, DATA.history - DATA.spans[state.span][1]));
  const periods = inSpan.every(skipped) ? inSpan : inSpan.filter((period) => !skipped(period));
  const of = (values) => periods.map((period) => values[period]);
  // Where last year is on the chart anyway, its line is needed only beside the forecast.
  const from = DATA.spans[state.span][1] > DATA.year ? DATA.history : 0;
  const then = periods.map((period) => (period < from || closed(period - DATA.year) ? NaN : lastYear(period)));
  const line = (name, role, values, more) => ({ name, colour: DATA.colours[role], values, ...more });
  draw(byId("chart"), {
    kind: "line",
    labels: of(DATA.dates),
    across: "",
    unit: DATA.unit,
    ahead: periods.findIndex((period) => period >= DATA.history),
    lines: [
      line("Observed", "observed", of(lines.observed)),
      line(isSeries(state.view) ? "Imputed" : "With imputed", "imputed", of(lines.imputed)),
      line("As cleaned", "cleaned", of(lines.cleaned)),
      line("Forecast", "forecast", of(lines.forecast)),
      line("Before overrides", "statistical", of(lines.statistical), { dashed: true }),
      line(DATA.range, "forecast", of(lines.low), { up_to: of(lines.high) }),
      line("Last forecast", "previous", of(lines.previous), { dashed: true }),
      line("Last year", "last_year", then, { dashed: true }),
    ],
    marks: [
      ...DATA.marks.map((name) => ({
        name,
        on: periods.map((period) => hasMark(name, period)),
        names: periods.map((period) => markName(name, period)),
      })),
      ...noteMarks(periods),
    ],
  });
}

function showPeriods() {
  const { forecast, low, high, previous } = state.lines;
  const marked = (period) => DATA.marks.filter((name) => hasMark(name, period)).map((name) => markName(name, period));
  const notes = (period) => [...marked(period), noteAt(period)].filter(Boolean);
  const columns = [
    { title: "Date", className: "words", cell: (period) => DATA.dates[period] },
    { title: "Forecast", cell: (period) => amount(forecast[period]) },
    low.some(known) && { title: DATA.range, cell: (period) => between(low[period], high[period]) },
    { title: "Last year", cell: (period) => amount(lastYear(period)) },
    previous.some(known) && { title: "Last forecast", cell: (period) => amount(previous[period]) },
    (DATA.marks.length || DATA.notes.length) && { title: "Notes", className: "words", cell: (period) => notes(period).join(", ") },
  ];
  byId("periods").replaceChildren(table(columns.filter(Boolean), upTo(DATA.dates.length).slice(DATA.history)));
}

// What can be listed under the view: [name, views]. A series lists the others of its store.
function lists() {
  const { views } = state;
  const parents = views.filter((view) => holds(view, state.view));
  const outer = isSeries(state.view) ? (parents.find((view) => view.values[DATA.store] !== undefined) ?? views[0]) : state.view;
  const inside = views.filter((view) => holds(outer, view));
  const totals = inside.filter((view) => !isSeries(view));
  const series = inside.filter(isSeries);
  const all = [
    ...DATA.keys.map(({ name }, key) => [`By ${name}`, totals.filter((view) => view.values[key] !== undefined)]),
    ["All series", series],
    ["Left out", series.filter((view) => !isCharted(view))],
  ];
  return [outer, all.filter(([, members]) => members.length)];
}

function listColumns(outer, members) {
  const name = (view) => view.parts.filter((part) => !outer.parts.includes(part)).join(" · ");
  const figure = (title, field, format) =>
    members.some((view) => known(view[field])) && { title, field, cell: (view) => format(view[field], view) };
  const range = figure(DATA.range, "low", (low, view) => between(low, view.high));
  return [
    { title: "Name", field: "label", className: "words", cell: (view) => link(view, name(view) || view.label) },
    figure("Forecast", "forecast", amount),
    range && { ...range, className: "wide" },
    figure("Against last year", "growth", signedPercent),
    figure("Since last forecast", "moved", signedAmount),
  ].filter(Boolean);
}

function showList(changes) {
  Object.assign(state, changes);
  const [outer, all] = lists();
  byId("drill").hidden = !all.length;
  if (!all.length) return;
  if (state.list >= all.length) state.list = 0;
  const members = all[state.list][1];
  const sort = state.sort ?? "forecast";
  const order = ordering(state.descending);
  const heading = ({ title, field }) => {
    const onclick = () => showList({ sort: field, descending: field === sort ? !state.descending : field !== "label" });
    const ariaSort = field === sort ? (state.descending ? "descending" : "ascending") : null;
    return element("th", { ariaSort, onclick }, element("button", {}, title));
  };
  const rows = members.sort((a, b) => order(a[sort], b[sort])).slice(0, state.shown);
  byId("inside").textContent = `${DATA.partial ? "In this file" : outer.label}: totals over ${DATA.horizon}`;
  refill(byId("children"), table(listColumns(outer, members), rows, heading));
  showChoices(byId("lists"), all.map(([name]) => name), state.list, (list) => showList({ list, shown: PAGE }));
  byId("more").hidden = byId("cut").hidden = rows.length === members.length;
  byId("cut").textContent = `Another ${amount(members.length - rows.length)} are not listed.`;
  byId("more").textContent = `Show more (${amount(members.length - rows.length)} left)`;
}

function summary(view) {
  return [
    `Forecast ${amount(view.forecast)} over ${DATA.horizon}`,
    known(view.low) && `${DATA.range} ${between(view.low, view.high)}`,
    known(view.growth) && `${signedPercent(view.growth)} against last year, like for like`,
    known(view.moved) && `${signedAmount(view.moved)} since the forecast as of ${DATA.previous}`,
  ].filter(Boolean).map((fact) => element("span", {}, fact));
}

async function show(view, choices) {
  state.view = view;
  const lines = isCharted(view) ? await readLines(view) : null;
  if (state.view !== view) return;
  state.lines = lines;
  const parents = state.views.filter((other) => holds(other, view)).sort((a, b) => a.id - b.id);
  byId("parents").replaceChildren(...parents.map((parent) => link(parent)));
  byId("title").textContent = view.label;
  byId("summary").replaceChildren(...summary(view));
  byId("fallback").hidden = !view.fallback;
  byId("fallback").textContent = `This forecast is a fallback (${view.fallback}).`;
  byId("command").textContent = chartCommand(view);
  byId("uncharted").hidden = Boolean(lines);
  byId("charted").hidden = !lines;
  showList({ list: 0, shown: PAGE, ...choices });
  if (state.span >= DATA.spans.length) state.span = 0;
  if (!lines) return;
  showChart();
  showPeriods();
  showWhy();
}

byId("more").onclick = () => showList({ shown: state.shown * 5 });
byId("skip-closed")?.addEventListener("change", showChart);
