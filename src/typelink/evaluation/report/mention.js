// One mention: as a row of the list, within its text, and in full.

const VIEWS = {
  before: ["oldType", "oldLink"], after: ["newType", "newLink"], gold: ["goldType", "goldLink"],
};
const pairOf = (i, view) => VIEWS[view].map(name => column[name][i]);
const badge = kind => kind && el(`span.badge.${kind}`, {}, kind);
const words = i => strings[column.text[i]];
const confidenceOf = i => column.confidence[i] >= 0 && (column.confidence[i] / 1000).toFixed(2);

function listRow(i, repeats, onclick) {
  const [type, link] = pairOf(i, "after");
  return el("li", { "data-mention": i }, el("button", { onclick },
    el("span.first", {}, el("b", {}, words(i)), repeats > 1 && el("span.times", {}, `× ${number(repeats)}`),
      judged(i) && badge(outcome(i).replace("changed", "")),
      el("span.score", { title: "confidence" }, confidenceOf(i))),
    el("span.second", {},
      typeChanged(i) && [el("s", {}, strings[column.oldType[i]] || "no type"), " → "],
      typeChip(strings[type]), " ",
      linkChanged(i) && [el("s", {}, linkName(column.oldLink[i])), " → "], linkName(link))));
}

function highlighted(i, { lead, tail }, view, onclick) {
  const [type, link] = pairOf(i, view), label = strings[type];
  const showLink = link !== ABSENT && (linkChanged(i) || (view === "gold" && link !== column.newLink[i]));
  const title = link === ABSENT ? "not annotated" : strings[link] || "NIL";
  const mark = el(`mark.${outcome(i)}.${lead === null ? "nested" : ""}`,
    { "data-mention": i, onclick, title },
    words(i), label && el("small", {}, label), showLink && el("small.target", {}, linkName(link)));
  return [lead, label ? tinted(mark, label) : mark, tail];
}

function choiceRow(i, view, agreed = [], clashed = []) {
  const [type, link] = pairOf(i, view);
  const right = { before: column.wasRight, after: column.isRight }[view]?.[i];
  const sign = judged(i) && view !== "gold" &&
    el(right ? "span.good" : "span.bad", { title: right ? "right" : "wrong" }, right ? " ✓" : " ✗");
  return el("tr", {}, el("th", { scope: "row" }, view), el("td", {},
    type !== ABSENT && [typeChip(strings[type]), " "], link !== ABSENT && linkName(link), sign,
    Object.entries({ agreed, clashed }).map(([kind, names]) => names.length > 0 &&
      el("div.classes", {}, kind, names.map(name => el(`span.${kind}`, {}, name))))));
}

function scoreGrid(i, { types, links, typeScores, linkScores, cells }) {
  const decimal = value => value === null ? "" : (value / 1000).toFixed(3).replace(/^0/, "");
  const largest = Math.max(1, ...cells);
  const is = (view, type, link) => {
    const [ownType, ownLink] = pairOf(i, view);
    return strings[ownType] === type && (strings[ownLink] || "NIL") === link;
  };
  const cell = (type, link, value = null) => {
    const kind = is("after", type, link) ? "chosen" : is("before", type, link) ? "tools" : "";
    const node = el(`td.cell.${kind}.${value === 0 ? "zero" : ""}`, {}, decimal(value));
    node.style.setProperty("--heat", (value ?? 0) / largest);
    return node;
  };
  return el("table.grid", {},
    el("tr", {}, el("td", {}), el("td.given", {}, "linker"), types.map(type => el("th", {}, typeChip(type)))),
    el("tr", {}, el("td.given", {}, "tagger"), el("td", {}),
      typeScores.map(score => el("td.given", {}, decimal(score)))),
    links.map((link, row) => el("tr", {},
      el("th", { scope: "row", title: link }, shortLink(link)),
      el("td.given", {}, decimal(linkScores[row])),
      types.map((type, at) => cell(type, link, cells[row * types.length + at])))));
}

function inspector(i, found) {
  const [oldAgreed, oldClashed, agreed, clashed] = found.classes;
  return present([
    el("div.name", {}, el("h2", {}, words(i)), badge(outcome(i)),
      confidenceOf(i) && el("span.score", {}, `confidence ${confidenceOf(i)}`)),
    el("table.choices", {},
      changed(i) && choiceRow(i, "before", oldAgreed, oldClashed),
      choiceRow(i, "after", agreed, clashed),
      wrong(i) && choiceRow(i, "gold")),
    found.reason && el("p.reason", {}, found.reason),
    found.types.length + found.links.length > 0 && [
      el("h3", {}, "Score of each pair",
        el("span.key.chosen", {}, "chosen"), changed(i) && el("span.key.tools", {}, "tools")),
      el("div.wide", {}, scoreGrid(i, found)),
      found.cut > 0 && el("p.hint", {}, `${many(found.cut, "weaker candidate")} not shown.`),
    ],
    !found.reason && el("p.hint", {}, "Revise with --explain to see the pairs' scores and the reason."),
  ]);
}
