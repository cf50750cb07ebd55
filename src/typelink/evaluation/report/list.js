// Which mentions are listed: filters, search and order.

const FILTERS = {
  all: ["Every mention.", () => true],
  changed: ["The type or link is not the tools' best.", changed],
  doubtful: ["The confidence is below the threshold.",
    (i, below) => column.confidence[i] >= 0 && column.confidence[i] < 1000 * below],
  incoherent: ["The chosen entity has classes that speak against the chosen type, and none for it.",
    i => column.incoherent[i]],
  ...(comparison && {
    fixed: ["A wrong type or link was put right, even if the other is still wrong.", fixed],
    broken: ["A right type or link was made wrong, even if the other was wrong already.", broken],
    wrong: ["The gold data disagrees with the type or the link that was chosen.", wrong],
  }),
};

// Letters that Unicode does not split into a plain letter and an accent.
const LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", "’": "'" };
const folded = text => text.normalize("NFKD").toLowerCase().replace(/\p{Mn}/gu, "")
  .replace(/[øłđðıßæœ’]/g, letter => LETTERS[letter]).replace(/[\s_]+/g, " ").trim();
let searchable;

// A function that gives a mention 3 if its words are the query, 2 if a type, link or document id
// is, 1 if one of them holds the query, and else 0.
function relevance(search) {
  const query = folded(search);
  if (!query) return () => 1;
  searchable ??= [strings, strings.map(nameOfLink), summary.documents].map(all => all.map(folded));
  const [inString, inName, inId] = searchable.map(all =>
    Uint8Array.from(all, text => text === query ? 2 : text.includes(query)));
  const inLink = inString.map((match, code) => Math.max(match, inName[code]));
  inLink[NULL] = query === "nil" ? 2 : 0;
  const [types, links] = [0, 1].map(side =>
    Object.values(VIEWS).map(names => column[names[side]]).filter(Boolean));
  return i => {
    const own = inString[column.text[i]];
    let best = Math.max(own === 2 ? 3 : own, inId[column.document[i]]);
    for (const field of types) best = Math.max(best, inString[field[i]]);
    for (const field of links) best = Math.max(best, inLink[field[i]]);
    return best;
  };
}

function grouped(mentions, key) {
  const groups = new Map();
  for (const i of mentions) {
    const own = key(i);
    (groups.get(own) ?? groups.set(own, []).get(own)).push(i);
  }
  return [...groups.values()];
}

const doubt = i => column.confidence[i] < 0 ? 0 : 1000 - column.confidence[i];

// Each entity's mentions, the least confident first. Unlinked ones go by their names.
const entities = mentions => grouped(mentions.sort((a, b) => doubt(b) - doubt(a) || a - b),
  i => column.newLink[i] > NULL ? column.newLink[i] : folded(words(i)));

// The orders in which several mentions become one row.
const MERGED = {
  common(mentions) { // equal mentions with the same change and outcome
    const names = ["text", ...VIEWS.before, ...VIEWS.after].flatMap(name => [name, `${name}Right`]);
    const fields = names.map(name => column[name]).filter(Boolean);
    return grouped(mentions, i => fields.map(field => field[i]).join()).sort((a, b) => b.length - a.length);
  },
  low: entities,
  gain: mentions => entities(mentions) // by the number of mentions that are likely to be wrong
    .map(group => [group.reduce((sum, i) => sum + doubt(i), 0), group])
    .sort(([a], [b]) => b - a).map(([, group]) => group),
};

// The list for a state. `rows` has each row's first mention, and `members` a merged row's all.
// A search that finds nothing under the filter lists what it finds outside it.
function listed({ filter, search, order, below, from, to, size }) {
  const rank = relevance(search), [oldType, newType] = [from, to].map(label => strings.indexOf(label, NULL));
  const moved = i => !(from || to) || (column.oldType[i] === oldType && column.newType[i] === newType);
  const matching = select(rank), pool = matching.filter(moved);
  const found = new Map(Object.entries(FILTERS).map(([name, [, test]]) => [name, pool.filter(i => test(i, below))]));
  const counts = new Map([...found].map(([name, mentions]) => [name, mentions.length]));
  if (filter === "review") {
    return { counts, rows: sample.mentions.slice(0, size).filter(rank), members: new Map() };
  }
  const searching = folded(search) !== "", own = found.get(filter);
  const widened = searching && !own.length && matching.length > 0;
  let rows = widened ? matching : own;
  const outside = searching ? matching.length - rows.length : 0;
  if (order === "high") rows.sort((a, b) => column.confidence[b] - column.confidence[a] || a - b);
  const members = new Map(MERGED[order]?.(rows).map(group => [group[0], group]));
  if (MERGED[order]) rows = [...members.keys()];
  if (searching) rows = [3, 2, 1].flatMap(level => [...rows.filter(i => rank(i) === level)]);
  return { counts, rows, members, widened, outside };
}

function listRow(i, repeats, verdict, onclick) {
  const [type, link] = pairOf(i, "after");
  return el("li", { "data-mention": i }, el("button", { onclick },
    el("span.first", {}, el("b", {}, words(i)), repeats > 1 && el("span.times", {}, `× ${number(repeats)}`),
      verdict ?? correctionBadge(i) ?? badges(i), el("span.score", { title: "confidence" }, confidenceOf(i))),
    el("span.second", {},
      typeChanged(i) && [el("s", {}, strings[column.oldType[i]] || "no type"), " → "],
      typeChip(strings[type]), " ",
      linkChanged(i) && [el("s", {}, linkLabel(column.oldLink[i])), " → "], linkLabel(link))));
}
