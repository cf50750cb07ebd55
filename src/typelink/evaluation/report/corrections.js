// Choosing a mention's right answer, and exporting the choices as a table for --corrections.

const SCOPES = { mention: "this mention", document: "this document", everywhere: "everywhere" };
const OFFERED = 5; // links with a button; the field for other links suggests the rest
const corrections = new Store(`corrections-${summary.corpusId}`); // [name, document, start] → {link, type}

const nameOf = i => words(i).replace(/\s+/g, " ").trim();
const documentOf = i => summary.documents[column.document[i]];
const hasWords = i => !/^\[\d+–\d+\]$|^$/.test(nameOf(i));

// The rows that could hold for a mention, the narrowest first. A document without an id has one.
function rowKeys(i) {
  const own = /^#\d+$/.test(documentOf(i)) ? {}
    : { mention: [documentOf(i), column.start[i]], document: [documentOf(i), ""] };
  return new Map(Object.entries({ ...own, everywhere: ["", ""] })
    .map(([scope, place]) => [scope, JSON.stringify([nameOf(i), ...place])]));
}

function correctionOf(i) {
  const [scope, key] = [...rowKeys(i)].find(([, key]) => corrections.get(key)) ?? [];
  return scope && { scope, key, ...corrections.get(key) };
}

const answerOf = i => ({ link: strings[column.newLink[i]] || "NIL", type: strings[column.newType[i]] });

function confirms(i, { link, type }) {
  const own = answerOf(i);
  return (!link || link === own.link) && (!type || type === own.type);
}

function correctionBadge(i) {
  const given = correctionOf(i);
  return given && (confirms(i, given) ? el("span.badge.neutral", {}, "confirmed") : el("span.badge.own", {}, "corrected"));
}

function correctionRow(i) {
  const given = correctionOf(i);
  return given && !confirms(i, given) && viewRow("yours",
    given.type && [typeChip(given.type), " "], given.link && el("span", { title: given.link }, nameOfLink(given.link)));
}

// The mentions that a row of each scope would set, and the scope that a new row gets. Unless the
// reader has chosen one, it is everywhere only for a name that has one link in all its documents.
function reach(i, wanted) {
  const everywhere = select(j => column.text[j] === column.text[i]), keys = rowKeys(i);
  const inDocument = everywhere.filter(j => documentOf(j) === documentOf(i));
  const alike = mentions => mentions.every(j => column.newLink[j] === column.newLink[i]);
  const usual = !alike(inDocument) ? "mention"
    : alike(everywhere) && everywhere.length > inDocument.length ? "everywhere" : "document";
  const scope = [wanted, correctionOf(i)?.scope, usual, "everywhere"].find(each => keys.has(each));
  return { scope, keys, counts: { mention: 1, document: inDocument.length, everywhere: everywhere.length } };
}

// Sets a link, a type or both. A narrower row would hide the new one, so it goes.
function saveCorrection(i, wanted, answer) {
  const { scope, keys } = reach(i, wanted), { link, type } = { ...correctionOf(i), ...answer };
  for (const [each, key] of keys) {
    corrections.set(key, each === scope && (link || type) && { link, type });
    if (each === scope) break;
  }
}

function exportCorrections() {
  const cell = value => `"${String(value ?? "").replace(/^(?=\s*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;
  const rows = [...corrections.load().entries].map(([key, { link, type }]) => {
    const [name, id, start] = JSON.parse(key);
    return `${[name, link, type, id, start].map(cell).join()}\r\n`;
  });
  download("corrections.csv", ["name,link,type,document,start\r\n", ...rows]);
}

// A mention's links, the likeliest first: the choice, its rivals, and the linker's other candidates.
const linksOf = (i, { pairs, links }) =>
  [...new Set([answerOf(i).link, ...pairs.map(([, link]) => link), ...links.keys()])]
    .filter(link => link && link !== "NIL");

// `act` has what the panel can do: `save(answer)`, `rescope(scope)` and `undo()`.
function correctionPanel(i, found, wanted, act) {
  if (!hasWords(i)) return el("p.hint", {}, "A correction needs a name, and this record has no text.");
  const given = correctionOf(i), { scope, keys, counts } = reach(i, wanted), links = linksOf(i, found);
  const shown = links.slice(0, OFFERED), rest = links.slice(OFFERED);
  // A type that was only confirmed goes with the old link.
  const withLink = link => ({ link, type: given && !confirms(i, { type: given.type }) ? given.type : "" });
  const option = (key, pressed, answer, ...content) =>
    toggle(Boolean(pressed), once(() => act.save(answer)), { "data-key": key }, el("kbd", {}, key), el("span", {}, content));
  const linkOption = (key, link, ...content) => option(key, given?.link === link, withLink(link), content);
  const other = el("input.other", {
    list: "more-links", placeholder: "Another link, then Enter", "aria-label": "Another link",
    value: given?.link && ![...shown, "NIL"].includes(given.link) ? given.link : "",
  });
  other.onkeydown = ({ key }) => key === "Enter" && other.value.trim() && act.save(withLink(other.value.trim()));
  const types = new Set([given?.type, ...found.types.keys(), ...hues.keys()].filter(Boolean));
  const type = el("select.kind", { "aria-label": "The right type" },
    el("option", { value: "" }, "Type: automatic"), [...types].map(label => el("option", { value: label }, label)));
  type.value = given?.type ?? "";
  type.onchange = () => act.save({ type: type.value });
  return el("div.correct", {},
    el("div.choice.scopes", {}, el("span.hint", {}, "For"), [...keys.keys()].map(each =>
      toggle(each === scope, () => act.rescope(each), { "data-scope": each }, SCOPES[each],
        each !== "mention" && [" ", el("span", {}, number(counts[each]))]))),
    el("div.answers", {},
      option("y", given?.link && confirms(i, given), answerOf(i), el("b", {}, "Right as it is")),
      shown.map((link, at) => linkOption(at + 1, link, el("b", { title: link }, nameOfLink(link)), " ",
        el("span.hint", { title: descriptions.get(link) ?? "" }, descriptions.get(link)))),
      linkOption(0, "NIL", el("b", {}, "No entity"), " ", el("span.hint", {}, "NIL"))),
    el("div.choice", {}, other, type, given && el("button.undo", { onclick: act.undo }, "Undo"),
      el("datalist", { id: "more-links" }, rest.map(link => el("option", { value: link }, nameOfLink(link))))),
    storageWarning());
}
