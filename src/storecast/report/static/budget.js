// The rollups: groups down and periods across. A group that a finer level divides is a button that leads into it.
"use strict";

function startBudget({ levels, periods, unit, range }) {
  const FOLDED = 15;
  const [chain] = levels;
  const divides = (finer, level) => finer.names.length > level.names.length && level.names.every((name) => finer.names.includes(name));
  const nameOf = ({ level, row }) => level.names.map((name, at) => `${name} ${level.groups[row][at]}`).join(" · ") || DATA.whole;
  const sum = (values) => (values.every(known) ? values.reduce((a, b) => a + b, 0) : NaN);
  const measures = [
    { name: unit.charAt(0).toUpperCase() + unit.slice(1), now: "forecast", then: "last_year" },
    ...(chain.values.revenue ? [{ name: "Revenue", now: "revenue", then: "last_year_revenue" }] : []),
    ...(range ? [{ name: range, now: "forecast", ranged: true }] : []),
  ];
  // Each step of the trail is a group, and the level that it is divided by.
  const step = (level, row) => {
    const finer = levels.filter((each) => divides(each, level));
    const fewest = Math.min(...finer.map((each) => each.names.length));
    return { level, row, finer, by: finer.find((each) => each.names.length === fewest) };
  };
  const shown = { trail: [step(chain, 0)], measure: measures[0], all: false, sort: "Total", descending: true };

  // Drawing replaces every button, so the keyboard's place is put back by `focus`.
  function button(text, change, focus, properties = {}) {
    const onclick = () => {
      change();
      drawBudget();
      byId("budget").querySelector(focus)?.focus();
    };
    return element("button", { onclick, ...properties }, text);
  }

  function rowsIn({ level, row, by }) {
    const within = (group) => level.names.every((name, at) => group[by.names.indexOf(name)] === level.groups[row][at]);
    return by ? by.groups.flatMap((group, at) => (within(group) ? [{ level: by, row: at }] : [])) : [];
  }

  function columns(here) {
    const { now, then, ranged } = shown.measure;
    const of = (name, { level, row }) => level.values[name][row];
    const own = ({ level, row }) => level.groups[row].filter((_, at) => !here.level.names.includes(level.names[at])).join(" · ");
    const label = (group) => {
      if (group === here) return element("b", {}, nameOf(here));
      const next = step(group.level, group.row);
      const enter = () => Object.assign(shown, { trail: [...shown.trail, next], all: false });
      return next.by ? button(own(group), enter, "#budget-table", { className: "link" }) : own(group);
    };
    const figure = (title, value, format = amount) => ({ title, value, cell: (group) => format(value(group)) });
    const total = (name) => (group) => sum(of(name, group));
    const divided = here.by?.names.filter((name) => !here.level.names.includes(name)).join(" · ");
    const found = [{ title: divided ?? "", className: "words", value: own, cell: label }];
    periods.forEach(([title, dates], at) => {
      const ends = (group) => `${amount(of("low", group)[at])} to ${amount(of("high", group)[at])}`;
      found.push({ ...figure(title, (group) => of(now, group)[at]), dates, ...(ranged && { cell: ends }) });
    });
    if (!ranged) found.push(figure("Total", total(now)));
    if (then && known(total(then)({ level: chain, row: 0 }))) {
      const growth = (group) => (total(then)(group) > 0 ? total(now)(group) / total(then)(group) - 1 : NaN);
      found.push(figure("Last year", total(then)), figure("Change", growth, signedPercent));
    }
    return found.map((column, at) => ({ ...column, at, id: column.dates ?? (at ? column.title : "Name") }));
  }

  function heading(column) {
    const chosen = shown.sort === column.id;
    const sort = () => Object.assign(shown, { sort: column.id, descending: chosen ? !shown.descending : column.at > 0 });
    const ariaSort = chosen ? (shown.descending ? "descending" : "ascending") : null;
    const title = column.title ? button(column.title, sort, `th:nth-child(${column.at + 1}) button`) : "";
    return element("th", { ariaSort }, title, ...(column.dates ? [element("small", {}, column.dates)] : []));
  }

  function drawBudget() {
    const here = shown.trail.at(-1);
    const choices = (id, options, chosen, name, choose) => {
      const choice = (option) => button(name(option), () => choose(option), `#${id} [aria-pressed="true"]`, { ariaPressed: option === chosen });
      byId(id).replaceChildren(...(options.length > 1 ? options.map(choice) : []));
    };
    const byName = (level) => `By ${level.names.filter((name) => !here.level.names.includes(name)).join(" and ")}`;
    choices("budget-levels", here.finer, here.by, byName, (by) => (here.by = by));
    choices("budget-measures", measures, shown.measure, (measure) => measure.name, (measure) => (shown.measure = measure));
    const back = (above, at) => button(nameOf(above), () => shown.trail.splice(at + 1), "#budget-table", { className: "link" });
    byId("budget-trail").replaceChildren(...shown.trail.slice(0, -1).map(back), ...(shown.trail.length > 1 ? [nameOf(here)] : []));

    const [rows, all] = [rowsIn(here), columns(here)];
    const [sorted, order] = [all.find((column) => column.id === shown.sort), ordering(shown.descending)];
    if (sorted) rows.sort((a, b) => order(sorted.value(a), sorted.value(b)));
    byId("budget-table").replaceChildren(table(all, [here, ...(shown.all ? rows : rows.slice(0, FOLDED))], heading));
    const more = shown.all ? "Show fewer" : `Show all ${amount(rows.length)}`;
    Object.assign(byId("budget-more"), { hidden: rows.length <= FOLDED, textContent: more });
    const cut = `This level’s ${amount(here.by?.left_out)} smallest groups are not in this file. The totals include them, and the workbook lists them.`;
    Object.assign(byId("budget-cut"), { hidden: !here.by?.left_out, textContent: cut });
  }

  byId("budget-more").onclick = () => {
    shown.all = !shown.all;
    drawBudget();
  };
  drawBudget();
}

if (DATA.budget) startBudget(DATA.budget);
