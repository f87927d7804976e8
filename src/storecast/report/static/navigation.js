// The address names a view by its keys, so that a link means the same series in next week's report. Each entry of
// the browser's history also keeps what was open and how far the page was scrolled, for Back.
"use strict";

const SETTLE_MS = 100;
const journey = { start: null, arrivals: 0, settled: false, timer: 0 };

const pairsOf = (address) => JSON.stringify([...new URLSearchParams(address.slice(1))].sort());
const namesView = (address) => address === CHAIN || address.includes("=");

function viewAt(address) {
  const [wanted, values] = [pairsOf(address), new URLSearchParams(address.slice(1))];
  const fits = (view) => naming(view.values).every(([name, value]) => values.get(name) === value);
  return state.views.find((view) => fits(view) && pairsOf(addressOf(view)) === wanted);
}

function remember() {
  if (!journey.settled) return;
  const { view, list, shown, sort, descending, span } = state;
  const scrolled = { page: scrollY, list: byId("children").scrollTop };
  history.replaceState({ address: addressOf(view), choices: { list, shown, sort, descending, span }, scrolled }, "");
}

async function arrive() {
  const [saved, arrival] = [history.state, ++journey.arrivals];
  journey.settled = false;
  const asked = namesView(location.hash);
  const address = asked ? location.hash : saved?.address;
  // A link to a section leaves the chart as it is.
  const stays = !address && location.hash && state.view;
  const view = address && viewAt(address);
  if (!stays) await show(view || journey.start, saved?.choices);
  if (arrival !== journey.arrivals) return;
  byId("unknown").hidden = !asked || Boolean(view);
  byId("asked").textContent = [...new URLSearchParams(location.hash.slice(1))].map((pair) => pair.join(" ")).join(" · ");
  if (saved) {
    byId("children").scrollTop = saved.scrolled.list;
    scrollTo(0, saved.scrolled.page);
  } else if (!asked) byId(location.hash.slice(1))?.scrollIntoView();
  else if (byId("explorer").getBoundingClientRect().top < 0) byId("explorer").scrollIntoView();
  journey.settled = true;
}

readViews().then((views) => {
  state.views = views;
  journey.start = views.find((view) => view.id === DATA.start);
  history.scrollRestoration = "manual";
  addEventListener("popstate", arrive);
  addEventListener("click", (event) => {
    remember();
    // A link to the view on screen makes no new entry, yet should lead to its chart.
    const address = event.target.closest?.("a")?.hash ?? "";
    if (address !== location.hash || !namesView(address) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.replaceState(null, "");
    arrive();
  });
  const later = () => {
    clearTimeout(journey.timer);
    journey.timer = setTimeout(remember, SETTLE_MS);
  };
  addEventListener("scroll", later, { capture: true });
  startSearch(views);
  arrive();
});
