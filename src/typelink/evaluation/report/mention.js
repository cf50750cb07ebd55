// One mention: within its text, and in full.

const VIEWS = {
  before: ["oldType", "oldLink"], after: ["newType", "newLink"], gold: ["goldType", "goldLink"],
};
const LINK_SOURCES = new Map([
  ["document", "It comes from another mention in this document."],
  ["coreference", "It comes from a coreferent mention."],
  ["names", "It comes from the knowledge base's table of names."],
  ["correction", "It comes from your corrections."],
]);
const pairOf = (i, view) => VIEWS[view].map(name => column[name][i]);
const words = i => strings[column.text[i]];
const confidenceOf = i => column.confidence[i] >= 0 && (column.confidence[i] / 1000).toFixed(2);

// "fixed" and "broken" speak of the whole mention. Where a part stays wrong, each part has its own.
function badges(i) {
  if (!comparison) return [];
  const badge = (gain, part = "") => {
    const kind = gain > 0 ? "fixed" : "broken";
    return gain !== 0 && el(`span.badge.${kind}`, {}, part + kind);
  };
  return wrong(i) && wasWrong(i)
    ? [badge(typeGain(i), "type "), badge(linkGain(i), "link ")]
    : [badge(typeGain(i) + linkGain(i))];
}

function highlighted(i, { lead, tail }, view, onclick) {
  const [type, link] = pairOf(i, view), label = strings[type];
  const showLink = link !== UNANNOTATED && (linkChanged(i) || (view === "gold" && link !== column.newLink[i]));
  const title = link === UNANNOTATED ? "not annotated" : link === NULL ? "NIL" : nameOfLink(strings[link]);
  const kinds = [outcome(i), changed(i) && "changed", lead === null && "nested", label && "typed"];
  const mark = el(`mark.${present(kinds).join(".")}`, { "data-mention": i, onclick, title },
    words(i), label && el("small", {}, label), showLink && el("small.target", {}, linkLabel(link)));
  return [lead, tinted(mark, label), tail];
}

const viewRow = (view, ...content) => el("tr", {}, el("th", { scope: "row" }, view), el("td", {}, content));

function choiceRow(i, view) {
  const [type, link] = pairOf(i, view);
  const [typeSign, linkSign] = VIEWS[view].map(name => {
    const right = column[`${name}Right`]?.[i];
    const [kind, title, sign] = right > 0 ? ["good", "right", "✓"] : ["bad", "wrong", "✗"];
    return Boolean(right) && el(`span.sign.${kind}`, { title }, `\u00a0${sign}`);
  });
  return viewRow(view,
    type !== UNANNOTATED && [typeChip(strings[type]), typeSign, " "],
    link !== UNANNOTATED && [linkLabel(link), linkSign]);
}

const classRow = (view, agreed = [], clashed = []) => agreed.length + clashed.length > 0 &&
  viewRow(view, el("div.classes", {}, Object.entries({ clashed, agreed }).map(([kind, keys]) => keys.length > 0 &&
    [el("i", {}, kind), keys.map(key => el(`span.${kind}`, { title: key }, nameOfClass(key)))])));

// Why a change was made although the tools' pair has the higher score.
const whyAgainst = i => "On balance the evidence is against this change. " + (linkChanged(i) && column.newLink[i] === NULL
  ? "The link was dropped all the same, as too unsure to keep: a wrong link costs more than none."
  : "It was made because the choice is not simply the best pair: the type and the link are each weighed " +
    "over all their pairs, and with the entity's other mentions.");

function factorList(i, factors, onEvidence) {
  const total = factors.reduce((sum, [, effect]) => sum + effect, 0);
  const largest = Math.max(1, ...factors.map(([, effect]) => Math.abs(effect)));
  return [
    el("h3", {}, "Evidence for (+) and against (−) the change, in log odds"),
    el("ul.factors", {}, factors.map(([source, effect, text, steps]) => {
      const bar = el(effect < 0 ? "i.against" : "i", {});
      bar.style.width = `${100 * Math.abs(effect) / largest}%`;
      const onclick = () => onEvidence(i + steps);
      return el("li", {},
        el("span.source", {}, source),
        el("span.effect", {}, (effect < 0 ? "−" : "+") + Math.abs(effect).toFixed(1), bar),
        steps ? el("button.evidence", { onclick, title: "Go to that mention" }, text || words(i + steps))
          : el("span", {}, text));
    })),
    total < 0 && el("p.hint.balance", {}, whyAgainst(i)),
  ];
}

// One side of the grid: the two choices, the tool's other candidates from its best down, and the rest.
function axis(offered, tools, chosen, paired, limit) {
  const ranked = [...offered.keys()].sort((a, b) => offered.get(b) - offered.get(a));
  if (offered.get(tools) < offered.get(ranked[0])) ranked.reverse(); // distances
  const names = new Set([tools, chosen, ...ranked]);
  for (const name of paired) if (names.size < limit) names.add(name);
  return [...names];
}

function scoreGrid(i, { types, links, pairs }) {
  const spelled = ([type, link]) => [type ?? "", link || "NIL"], key = pair => JSON.stringify(spelled(pair));
  const [tools, chosen] = ["before", "after"].map(view => spelled(pairOf(i, view).map(code => strings[code])));
  const [columns, rows] = [[types, summary.grid.types], [links, summary.grid.links]].map(([offered, limit], side) =>
    axis(offered, tools[side], chosen[side], pairs.map(pair => spelled(pair)[side]), limit));
  const scores = new Map(pairs.map(pair => [key(pair), pair[2]]));
  const largest = Math.max(0.001, ...scores.values());
  const decimal = value => (value ?? null) === null ? ""
    : Math.abs(value) < 10 ? value.toFixed(3).replace(/^(-?)0/, "$1")
    : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const cell = (...pair) => {
    const own = key(pair), kind = own === key(chosen) ? "chosen" : own === key(tools) ? "tools" : "";
    const node = el(`td.cell.${kind}`, {}, decimal(scores.get(own)));
    node.style.setProperty("--heat", (scores.get(own) ?? 0) / largest);
    return node;
  };
  const grid = el(`table.grid.${columns.length > 4 ? "wide" : ""}`, {},
    el("tr", {}, el("td.corner", {}), el("td.given", {}, "linker"), columns.map(type => el("th", {}, typeChip(type)))),
    el("tr", {}, el("td.corner", {}), el("td.given", {}, "tagger"),
      columns.map(type => el("td.given", {}, decimal(types.get(type))))),
    rows.map(link => el("tr", {},
      el("th", { scope: "row", title: link }, nameOfLink(link)),
      el("td.given", {}, decimal(links.get(link))),
      columns.map(type => cell(type, link)))));
  grid.style.setProperty("--types", columns.length);
  return grid;
}

function inspector(i, found, panel, onEvidence) {
  const [oldAgreed, oldClashed, agreed, clashed] = found.classes;
  const classRows = present([
    changed(i) && classRow("before", oldAgreed, oldClashed), classRow("after", agreed, clashed),
  ]);
  const notes = [
    found.pairs.length > 0 && "An empty cell scores under .001, or was not considered.",
    found.cut > 0 && `${many(found.cut, "weaker candidate")} not shown.`,
    found.reason === undefined && "Revise with --explain to see the pairs' scores and the reason.",
  ];
  return [
    el("div.name", {}, el("h2", {}, words(i)), correctionBadge(i), badges(i),
      confidenceOf(i) && el("span.score", {}, `confidence ${confidenceOf(i)}`)),
    el("table.choices", {},
      changed(i) && choiceRow(i, "before"),
      choiceRow(i, "after"),
      correctionRow(i),
      comparison && wrong(i) && choiceRow(i, "gold")),
    panel,
    found.reason && el("p.reason", {}, found.reason),
    found.linkSource && el("p.hint.origin", {},
      "The linker did not offer this link here. ", LINK_SOURCES.get(found.linkSource)),
    found.factors?.length > 0 && factorList(i, found.factors, onEvidence),
    found.types.size + found.links.size + found.pairs.length > 0 && [
      el("h3", {}, "Score of each pair",
        el("span.key.chosen", {}, "chosen"), changed(i) && el("span.key.tools", {}, "tools")),
      scoreGrid(i, found),
    ],
    el("p.hint", {}, present(notes).join(" ")),
    classRows.length > 0 && [el("h3", {}, "How the entity's classes fit the type"), el("table.choices", {}, classRows)],
  ];
}
