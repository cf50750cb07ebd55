// The page's state: which mentions are listed, which is chosen, and how the text shows them.

const PAGE = 100; // rows in the list
const REACH = 150; // mentions of text shown on each side of the chosen one

const state = { filter: "changed", move: null, view: "after", rows: [], repeats: null, page: 0, at: 0 };
let chosen = -1, shown = null, drawing = 0, lowered;

function filters() {
  const threshold = 1000 * byId("threshold").valueAsNumber;
  return {
    all: () => true,
    changed,
    doubtful: i => column.confidence[i] >= 0 && column.confidence[i] < threshold,
    incoherent: i => column.clash[i],
    ...(standing && { fixed, broken, wrong }),
  };
}

function searchTest() {
  const plain = text => text.toLowerCase().replaceAll("_", " ");
  const query = plain(byId("search").value.trim());
  if (!query) return () => true;
  lowered ??= [strings.map(plain), summary.documents.map(plain)];
  const [inString, inId] = lowered.map(all => all.map(text => text.includes(query)));
  const fields = ["text", ...Object.values(VIEWS).flat()].map(name => column[name]).filter(Boolean);
  return i => inId[column.document[i]] || fields.some(field => inString[field[i]]);
}

// Equal mentions with the same change and outcome become one row, the most frequent first.
function grouped(rows) {
  const { text, oldType, oldLink, newType, newLink } = column, firsts = new Map();
  state.repeats = tally(rows, i => {
    const key = `${text[i]} ${oldType[i]} ${oldLink[i]} ${newType[i]} ${newLink[i]} ${outcome(i)}`;
    return firsts.get(key) ?? firsts.set(key, i).get(key);
  });
  return [...state.repeats].sort((a, b) => b[1] - a[1]).map(([first]) => first);
}

const toggle = (pressed, onclick, attributes, ...content) =>
  el("button", { "aria-pressed": pressed, onclick, ...attributes }, content);

function update(changes = {}) {
  Object.assign(state, changes);
  const { move } = state, tests = filters(), order = byId("order").value;
  const matches = searchTest();
  const pool = select(i =>
    (!move || (column.oldType[i] === move[0] && column.newType[i] === move[1])) && matches(i));
  const found = Object.entries(tests).map(([name, test]) => [name, pool.filter(test)]);
  byId("filters").replaceChildren(...present([
    found.map(([name, rows]) => toggle(name === state.filter, () => update({ filter: name }),
      { "data-filter": name }, name, " ", el("span", {}, number(rows.length)))),
    move && toggle(true, () => update({ move: null }), { title: "Remove this filter" },
      `${strings[move[0]]} → ${strings[move[1]]} ×`),
  ]));
  const rows = new Map(found).get(state.filter), sign = { low: 1, high: -1 }[order];
  if (sign) rows.sort((a, b) => sign * (column.confidence[a] - column.confidence[b]) || a - b);
  state.repeats = null;
  state.rows = order === "common" ? grouped(rows) : rows;
  state.page = -1;
  goTo(Math.max(0, state.rows.indexOf(chosen)));
}

function goTo(position) {
  const { rows } = state;
  state.at = Math.max(0, Math.min(position, rows.length - 1));
  const page = Math.floor(state.at / PAGE), first = page * PAGE;
  if (page !== state.page) {
    state.page = page;
    const items = Array.from(rows.slice(first, first + PAGE), (i, offset) =>
      listRow(i, state.repeats?.get(i), () => goTo(first + offset)));
    byId("list").replaceChildren(...items);
    byId("count").textContent = rows.length
      ? `${number(first + 1)}–${number(first + items.length)} of ${number(rows.length)}`
      : "No mention matches";
    byId("previous").disabled = !page;
    byId("next").disabled = first + PAGE >= rows.length;
  }
  choose(rows[state.at] ?? chosen);
}

async function choose(i) {
  if (i < 0) return;
  chosen = i;
  const ticket = ++drawing;
  document.body.ariaBusy = true;
  const kept = shown?.view === state.view && shown.first <= i && i <= shown.last;
  const [found, text] = await Promise.all([detail(i), kept || passage(i)]);
  if (ticket !== drawing) return;
  if (!kept) {
    shown = text.range;
    byId("text").replaceChildren(...text.nodes);
    byId("document").textContent = summary.documents[column.document[i]];
  }
  byId("mention").replaceChildren(...inspector(i, found));
  for (const node of document.querySelectorAll("[aria-current]")) node.ariaCurrent = null;
  for (const node of document.querySelectorAll(`[data-mention="${i}"]`)) {
    node.ariaCurrent = true;
    reveal(node);
  }
  document.body.ariaBusy = false;
}

// Scrolls the node's own pane, and never the page.
function reveal(node) {
  const pane = node.closest(".scroll");
  const box = node.getBoundingClientRect(), frame = pane.getBoundingClientRect();
  if (box.top < frame.top || box.bottom > frame.bottom) {
    pane.scrollTop += box.top - frame.top - frame.height / 3;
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
  return {
    range: { first, last, view: state.view },
    nodes: present([
      more(first - 1, "Earlier text"),
      mentions.map((i, at) => highlighted(i, found[at], state.view, () => pick(i))),
      more(last + 1, "Later text"),
    ]),
  };
}

function pick(i) {
  const position = state.rows.indexOf(i);
  if (position < 0) choose(i);
  else goTo(position);
}

function show(view) {
  state.view = view;
  byId("views").replaceChildren(...Object.keys(VIEWS).filter(name => standing || name !== "gold")
    .map(name => toggle(name === view, () => show(name), { "data-view": name }, name)));
  choose(chosen);
}

function onKey(event) {
  const action = {
    j: () => goTo(state.at + 1),
    k: () => goTo(state.at - 1),
    b: () => show(state.view === "before" ? "after" : "before"),
    "/": () => byId("search").focus(),
  }[event.key];
  if (action && !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input"))) {
    event.preventDefault();
    action();
  }
}

async function start() {
  await loadColumns();
  document.title = `${summary.title} · typelink`;
  byId("title").textContent = summary.title;
  byId("signature").textContent = summary.signature;
  byId("overview").append(...overview((...move) => update({ move, filter: "changed" })));
  byId("search").oninput = byId("threshold").oninput = () => update();
  byId("order").onchange = () => {
    chosen = -1;
    update();
  };
  byId("previous").onclick = () => goTo((state.page - 1) * PAGE);
  byId("next").onclick = () => goTo((state.page + 1) * PAGE);
  document.onkeydown = onKey;
  document.body.ariaBusy = false;
  show("after");
  update({ filter: select(changed).length ? "changed" : "all" });
}

start();
