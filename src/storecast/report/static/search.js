// The search box: which views a query means, and the keys that choose among them.
"use strict";

const MATCHES = 8;
// Letters that Unicode does not take apart into a plain letter and an accent.
const PLAIN = { ß: "ss", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ı: "i" };
const spellings = new Map();

// Text as it is compared: without case or accents, and as words without the punctuation between them.
function spelling(original) {
  if (!spellings.has(original)) {
    const bare = original.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
    const text = bare.replace(/[ßøłđæœı]/g, (letter) => PLAIN[letter]);
    const words = text.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [text];
    spellings.set(original, { text, words, phrase: words.join(" ") });
  }
  return spellings.get(original);
}

// Each word of a query, with the keys that it names, and those that the words just before it name.
function termsOf(query) {
  let before = null;
  return spelling(query).words.map((word) => {
    const calls = (key) => spelling(DATA.keys[key].name).words.some((own) => own === word || (word.length > 2 && own.startsWith(word)));
    const names = /^\d+$/.test(word) ? [] : upTo(DATA.keys.length).filter(calls);
    const shared = names.filter((key) => before?.names.includes(key));
    const term = { word, names: shared.length ? shared : names, after: before?.names.length && !names.length ? before : null };
    return (before = term);
  });
}

// NaN unless the view answers every term. Whole words count most, then the order of the keys.
function fit(view, terms, typed) {
  const keys = upTo(DATA.keys.length).filter((key) => view.values[key] !== undefined).slice(0, DATA.named);
  const value = (key) => spelling(view.values[key] ?? view.label);
  const places = keys.length ? keys : [-1];
  const own = places.flatMap((key) => value(key).words.map((word) => ({ key, word })));
  let [score, from] = [places.filter((key) => typed.includes(value(key).text)).length / 10 - keys.length, 0];
  for (const { word, names, after } of terms) {
    if (names.some((key) => keys.includes(key))) {
      // "sto" may be on its way to "Storage" as well as to "Store".
      if (own.some((part) => part.word !== word && part.word.startsWith(word))) score += 5;
      continue;
    }
    // In "dept 7" the 7 is a department, unless a name itself runs so, as "Dept Store North" does.
    const allowed = (key) => !after || after.names.includes(key) || value(key).phrase.includes(`${after.word} ${word}`);
    if (!own.some((part) => part.word.includes(word) && allowed(part.key))) return NaN;
    const whole = (part) => part.word === word && allowed(part.key);
    const at = own.findIndex((part, place) => place >= from && whole(part));
    score += at >= 0 ? 20 : own.some(whole) ? 10 : 0;
    from = Math.max(from, at + 1);
  }
  return score;
}

// The best first, and of equals the more important.
function search(views, query) {
  const [terms, typed] = [termsOf(query), spelling(query).text];
  // A cheap first pass, for a large chain.
  const holdsAll = (view) => {
    view.text ??= [DATA.whole, ...view.values].map((value) => spelling(value ?? "").phrase).join(" ");
    return terms.every(({ word, names }) => names.length || view.text.includes(word));
  };
  const found = views.filter(holdsAll).map((view) => ({ view, score: fit(view, terms, typed) })).filter(({ score }) => known(score));
  return found.sort((a, b) => b.score - a.score).map(({ view }) => view);
}

function startSearch(views) {
  const [box, list] = [byId("search"), byId("matches")];
  let [options, chosen] = [[], 0];

  function choose(index) {
    chosen = (index + options.length) % options.length;
    options.forEach((option, at) => (option.ariaSelected = at === chosen));
    box.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  }

  function reveal(open) {
    list.hidden = !open;
    box.ariaExpanded = open;
  }

  function showMatches() {
    const query = box.value.trim();
    const found = query ? search(views, query) : [];
    const rest = found.length - MATCHES;
    const note = !found.length ? "Nothing matches." : rest > 0 ? `${amount(rest)} more: keep typing.` : "";
    options = found.slice(0, MATCHES).map((view, at) => Object.assign(link(view), { id: `match-${at}`, role: "option", tabIndex: -1 }));
    list.replaceChildren(...options, note && element("p", {}, note));
    choose(0);
    reveal(Boolean(query));
  }

  const move = (step) => (list.hidden ? showMatches() : choose(chosen + step));
  const actions = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => options[chosen]?.click(),
    Escape: () => (list.hidden ? (box.value = "", showMatches()) : reveal(false)),
  };
  box.addEventListener("keydown", (event) => {
    if (event.isComposing || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
  for (const event of ["input", "focus", "click"]) box.addEventListener(event, showMatches);
  box.addEventListener("blur", () => reveal(false));
  // The box keeps the focus, or the list would close before the click arrives.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => reveal(false));
  // Someone may have typed while the views were being unpacked.
  if (document.activeElement === box) showMatches();
}
