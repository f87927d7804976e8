// Why the view's forecast is as it is: its drivers, its overrides, and what was cleaned from its history.
"use strict";

const noteAt = (period) => DATA.notes[state.lines.notes[period] - 1];
const sumOf = (values) => values.filter(known).reduce((sum, value) => sum + value, 0);

// A note in the history is about cleaning, and one in the horizon is an override's reason.
function noteMarks(periods) {
  const names = periods.map(noteAt);
  const mark = (name, ahead) => ({ name, names, on: periods.map((period, at) => Boolean(names[at]) && period >= DATA.history === ahead) });
  return [mark("Cleaned", false), mark("Overridden", true)];
}

function showWhy() {
  const ahead = upTo(DATA.dates.length).slice(DATA.history);
  const drivers = DATA.drivers
    .map((driver) => ({ ...driver, values: ahead.map((period) => state.lines[driver.line][period]) }))
    .filter((driver) => driver.values.some((value) => known(value) && value !== 0));
  const added = drivers.filter((driver) => !driver.whole);
  byId("why").hidden = !added.length;
  if (!added.length) return;
  const total = ({ name, values, whole }) => element("span", {}, `${name} `, element("strong", {}, (whole ? amount : signedAmount)(sumOf(values))));
  const reasons = [...new Set(ahead.map(noteAt).filter(Boolean))];
  byId("sums").replaceChildren(...drivers.map(total));
  byId("reasons").textContent = reasons.join("; ");
  const labels = ahead.map((period) => DATA.dates[period]);
  draw(byId("drivers"), { kind: "columns", stacked: true, height: 210, labels, across: "", unit: "Added to the base", lines: added });
  const columns = [
    { title: "Date", className: "words", cell: (at) => labels[at] },
    ...drivers.map(({ name, values, whole }) => ({ title: name, cell: (at) => (whole ? amount : signedAmount)(values[at]) })),
    { title: "Forecast", cell: (at) => amount(state.lines.forecast[ahead[at]]) },
  ];
  byId("driver-periods").replaceChildren(table(columns, upTo(ahead.length)));
}
