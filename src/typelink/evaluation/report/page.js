// The page's state, which the address keeps, and how the three panes show it.

const PAGE = 100; // rows in the list
const REACH = 150; // mentions of text shown on each side of the chosen one

const DEFAULTS = {
  mention: -1, filter: "changed", search: "", order: "text", view: "after",
  below: 0.5, from: "", to: "", size: SAMPLE_STEP, panel: "",
};
const state = { ...DEFAULTS };
let list, at = 0, page = -1; // what `listed` gave, the current row, and the page that is drawn
let shown = null; // the mentions whose text is drawn
let scope = ""; // what the reader has chosen for the current mention's correction
let drawing = 0, keyHeld = false;

const views = () => Object.keys(VIEWS).filter(name => comparison || name !== "gold");
const reviewing = () => state.filter === "review";
const membersAt = row => list.members.get(list.rows[row]) ?? (row in list.rows ? [list.rows[row]] : []);
const rowOf = i => list.rows.findIndex(first => first === i || list.members.get(first)?.includes(i));

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const valid = {
    mention: value => value in column.text,
    filter: value => Object.hasOwn(FILTERS, value) || (value === "review" && sample.mentions.length),
    order: value => [...byId("order").options].some(option => option.value === value),
    view: value => views().includes(value),
    below: value => value >= 0 && value <= 1,
    size: value => Number.isInteger(value) && value > 0,
  };
  for (const [name, otherwise] of Object.entries(DEFAULTS)) {
    const value = typeof otherwise === "number" ? parseFloat(given.get(name)) : given.get(name);
    state[name] = given.has(name) && (valid[name]?.(value) ?? true) ? value : otherwise;
  }
  byId("search").value = state.search;
  byId("order").value = state.order;
  byId("threshold").value = state.below;
  update({}, { keep: true });
}

function writeAddress() {
  if (keyHeld) return; // browsers limit how often the address may change
  const own = Object.entries(state).filter(([name, value]) => name === "filter" || value !== DEFAULTS[name]);
  history.replaceState(null, "", `#${new URLSearchParams(own)}`);
}

// Lists the mentions anew. The chosen one stays if it is listed, or with `keep` in any case.
function update(changes, { keep = false } = {}) {
  Object.assign(state, changes);
  if (reviewing()) state.size = sampleSize(state.size);
  list = listed(state);
  drawFilters();
  page = -1;
  const row = rowOf(state.mention);
  if (row >= 0) goTo(row, state.mention);
  else if (keep && state.mention >= 0) goTo(0, state.mention);
  else if (reviewing()) goToOpen(0);
  else goTo(0);
}

// Goes to the first mention, from a row on, that is still to be judged. If there is none, nothing
// is chosen, so that a further key cannot overwrite an answer. Once an entity has been judged, its
// other names are shown only if they are doubtful.
function goToOpen(from) {
  const isOpen = (i, place) => reviewing() ? !verdicts.get(i)
    : !correctionOf(i) && (place === 0 || doubt(i) > 1000 * (1 - state.below));
  page = -1;
  for (let steps = 0; steps < list.rows.length; steps++) {
    const row = (from + steps) % list.rows.length, open = membersAt(row).find(isOpen);
    if (open !== undefined) return goTo(row, open);
  }
  return goTo(from, -1);
}

function drawFilters() {
  const clear = { from: "", to: "" };
  put("filters",
    [...list.counts].map(([name, count]) => toggle(name === state.filter, () => update({ filter: name }),
      { "data-filter": name, title: FILTERS[name][0] }, name, " ", el("span", {}, number(count)))),
    (state.from || state.to) && toggle(true, () => update(clear), { title: "Remove this filter" },
      `${state.from} → ${state.to} ×`),
    sample.mentions.length > 0 && toggle(reviewing(), () => {
      byId("search").value = "";
      update({ filter: "review", mention: -1, search: "", ...clear });
    }, { "data-filter": "review" }, "review a sample"),
    el("button", { onclick: startCorrecting, "data-filter": "correct" }, "correct"));
  put("export", corrections.entries.size > 0 &&
    el("button", { onclick: exportCorrections, title: "A table for --corrections" },
      `Export ${many(corrections.entries.size, "correction")}`));
  byId("order").hidden = reviewing();
  byId("doubt").hidden = state.filter !== "doubtful";
  put("about", reviewing() ? reviewProgress(state.size, () => update({ size: state.size + SAMPLE_STEP, mention: -1 }))
    : list.widened ? "Nothing matches under this filter, so these matches come from all mentions."
    : [el("span", {}, FILTERS[state.filter][0], ["low", "gain"].includes(state.order) && " Each entity has one row."), list.outside > 0 &&
      el("button.evidence", { onclick: () => update({ filter: "all", mention: -1, ...clear }) },
        `Show ${number(list.outside)} more outside this filter`)]);
}

function goTo(row, mention) {
  const { rows, members } = list;
  at = Math.max(0, Math.min(row, rows.length - 1));
  if (page !== Math.floor(at / PAGE)) {
    page = Math.floor(at / PAGE);
    const first = page * PAGE, own = Array.from(rows.slice(first, first + PAGE));
    put("list", own.map((i, offset) =>
      listRow(i, members.get(i)?.length, reviewing() ? verdictBadge(i) : null, () => onRow(first + offset))));
    put("count", rows.length
      ? `${number(first + 1)}–${number(first + own.length)} of ${number(rows.length)}`
      : "No mention matches");
    byId("previous").disabled = !page;
    byId("next").disabled = first + PAGE >= rows.length;
  }
  return choose(mention ?? rows[at] ?? -1);
}

function onRow(row) {
  if (row === at && membersAt(at).includes(state.mention)) step(1);
  else goTo(row);
  document.querySelector("main").scrollIntoView({ block: "nearest" }); // on a phone
}

// Moves among the mentions of a merged row.
function step(by) {
  const members = membersAt(at);
  if (members.length) choose(members.at((members.indexOf(state.mention) + by) % members.length));
}

function judge(word) {
  if (!reviewing() || state.mention !== list.rows[at]) return;
  verdicts.set(state.mention, word);
  drawFilters();
  goToOpen(at);
}

function startCorrecting() {
  byId("search").value = "";
  byId("order").value = "gain";
  byId("results").open = false;
  update({ filter: "all", order: "gain", panel: "open", search: "", from: "", to: "" });
  goToOpen(0);
}

function togglePanel() {
  state.panel = state.panel ? "" : "open";
  choose(state.mention);
}

// What the panel of corrections can do. A link ends the work on a listed mention.
function correcting(i) {
  const redraw = moveOn => {
    drawFilters();
    page = -1;
    byId("list").focus({ preventScroll: true });
    return moveOn && !reviewing() && membersAt(at).includes(i) ? goToOpen(at) : goTo(at, i);
  };
  const undo = () => corrections.set(correctionOf(i).key);
  return {
    save(answer) {
      saveCorrection(i, scope, answer);
      redraw(answer.link);
    },
    rescope(wanted) {
      const given = correctionOf(i);
      scope = wanted;
      if (given) {
        undo();
        saveCorrection(i, scope, given);
      }
      redraw();
    },
    undo() {
      undo();
      redraw();
    },
  };
}

// Another tab has judged something, perhaps the change that is shown here.
function onStorage() {
  const before = verdicts.get(state.mention);
  verdicts.load();
  corrections.load();
  if (reviewing() && (state.mention < 0 || verdicts.get(state.mention) !== before)) update({ mention: -1 });
  else if (state.mention >= 0) update({}, { keep: true });
  else drawFilters();
}

// Goes to the mention that gave some evidence. The browser's Back button returns.
function follow(i) {
  history.pushState(null, "", location.hash);
  choose(i);
}

// Above the details: the way back to the list's row, its other mentions, or the verdict.
function actions() {
  const members = membersAt(at), place = members.indexOf(state.mention);
  if (state.mention < 0) return members.length > 0 && el("span.done", {}, "Everything listed has been judged.");
  if (place < 0) {
    return members.length > 0 &&
      el("button.evidence.back", { onclick: () => goTo(at) }, `← Back to ${words(members[0])}`);
  }
  if (reviewing()) return verdictButtons(state.mention, judge);
  return members.length > 1 && [
    el("span.member", {}, `${number(place + 1)} of ${number(members.length)} in this row`),
    el("span.choice", {},
      el("button", { onclick: () => step(-1), "aria-label": "Previous in this row" }, "‹ ", el("kbd", {}, "h")),
      el("button", { onclick: () => step(1), "aria-label": "Next in this row" }, el("kbd", {}, "l"), " ›")),
  ];
}

async function choose(i) {
  if (i !== state.mention) scope = "";
  state.mention = i;
  writeAddress();
  const ticket = ++drawing;
  document.body.ariaBusy = true;
  const kept = shown?.view === state.view && shown.first <= i && i <= shown.last;
  const [found, text] = i < 0 ? [] : await Promise.all([detail(i), kept || passage(i)]);
  if (ticket !== drawing) return;
  if (!kept) {
    shown = text?.range;
    put("text", text?.nodes);
    put("document", summary.documents[column.document[i]]);
  }
  put("views", views().map(view => toggle(view === state.view, () => show(view), { "data-view": view }, view)));
  put("actions", actions(), found && el("span.choice.end", {},
    toggle(Boolean(state.panel), togglePanel, { id: "panel" }, "correct ", el("kbd", {}, "c"))));
  put("mention", found && inspector(i, found, state.panel && correctionPanel(i, found, scope, correcting(i)), follow));
  byId("mention").scrollTop = 0;
  for (const node of document.querySelectorAll("[aria-current]")) node.ariaCurrent = null;
  const current = [byId("list").children[at % PAGE], byId("text").querySelector(`[data-mention="${i}"]`)];
  for (const node of present(current)) node.ariaCurrent = true;
  reveal();
  document.body.ariaBusy = false;
}

// Brings the current row and mention into sight, by scrolling their panes and never the page.
function reveal() {
  for (const node of document.querySelectorAll("[aria-current]")) {
    const pane = node.closest(".scroll");
    const box = node.getBoundingClientRect(), frame = pane.getBoundingClientRect();
    if (box.top < frame.top || box.bottom > frame.bottom) {
      pane.scrollTop += box.top - frame.top - Math.max(0, frame.height - box.height) / 3;
    }
  }
}

// The text around a mention: its whole document, unless that is long.
async function passage(middle) {
  const inside = i => column.document[i] === column.document[middle];
  let first = middle, last = middle;
  while (middle - first < REACH && inside(first - 1)) first--;
  while (last - middle < REACH && inside(last + 1)) last++;
  const mentions = Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  const found = await Promise.all(mentions.map(detail));
  const more = (i, text) => inside(i) && el("button.more", { onclick: () => choose(i) }, text);
  const pick = i => rowOf(i) < 0 ? choose(i) : goTo(rowOf(i), i);
  return {
    range: { first, last, view: state.view },
    nodes: [
      more(first - 1, "Earlier text"),
      mentions.map((i, offset) => highlighted(i, found[offset], state.view, () => pick(i))),
      more(last + 1, "Later text"),
    ],
  };
}

function show(view) {
  state.view = view;
  choose(state.mention);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = event.target.matches("input, .kind")
    ? { Enter: () => byId("list").focus({ preventScroll: true }) }[event.key]
    : {
      j: () => goTo(at + 1),
      k: () => goTo(at - 1),
      h: () => step(-1),
      l: () => step(1),
      b: () => show(state.view === "before" ? "after" : "before"),
      c: togglePanel,
      ...Object.fromEntries([...document.querySelectorAll("[data-key]")].map(button =>
        [button.dataset.key, () => event.repeat || document.body.ariaBusy === "true" || button.click()])),
      "/": () => byId("search").select(),
      ...Object.fromEntries(VERDICTS.map(({ key, word }) => [key, () => event.repeat || judge(word)])),
    }[event.key];
  if (!action) return;
  event.preventDefault();
  keyHeld = event.repeat;
  action();
}

async function start() {
  [sample] = await Promise.all([unpack(summary.sample).json(), loadColumns()]);
  if (!sample.mentions.length) DEFAULTS.filter = "all";
  document.title = `${summary.title} · typelink`;
  put("title", summary.title);
  put("signature", summary.signature);
  put("setup", Object.entries(summary.setup).map(([name, value]) => el("span", {}, `${name}: `, el("b", {}, value))));
  put("brief", brief());
  put("overview", overview((from, to) => update({ from: strings[from], to: strings[to], filter: "changed" })));
  byId("results").open = matchMedia("(min-height: 760px) and (min-width: 1200px)").matches;
  byId("search").oninput = event => update({ search: event.target.value, mention: -1 });
  byId("threshold").oninput = event => update({ below: event.target.valueAsNumber || 0 });
  byId("order").onchange = event => update({ order: event.target.value, mention: -1 });
  byId("previous").onclick = () => goTo((page - 1) * PAGE);
  byId("next").onclick = () => goTo((page + 1) * PAGE);
  document.onkeydown = onKey;
  document.onkeyup = window.onblur = () => {
    if (!keyHeld) return;
    keyHeld = false;
    writeAddress();
  };
  window.onstorage = onStorage;
  window.onhashchange = readAddress;
  new ResizeObserver(reveal).observe(byId("list"));
  readAddress();
}

start();
