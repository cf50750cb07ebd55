// Verdicts on a random sample of the changes. They are kept in the browser's own storage.

const VERDICTS = [
  { key: "r", name: "right", word: "better", kind: "fixed", meaning: "The new answer is right, and the old one was wrong" },
  { key: "w", name: "wrong", word: "worse", kind: "broken", meaning: "The old answer was right, and the new one is wrong" },
  { key: "n", name: "neither", word: "same", kind: "neutral", meaning: "Both are wrong, or both will do" },
];
const SAMPLE_STEP = 100;
const STORAGE_KEY = `typelink-verdicts-${summary.sampleId}`;

let sample; // the CSV's `header` and `lines`, and the lines' `mentions`
let verdicts = {}; // mention → the word for the CSV
let stored = true; // whether the browser lets the page keep them

function loadVerdicts() {
  try {
    if (stored) verdicts = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
  } catch {
    stored = false;
  }
}

function saveVerdict(i, word) {
  loadVerdicts(); // another tab may have added some
  verdicts[i] = word;
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(verdicts));
  } catch {
    stored = false;
  }
}

// The sample's size: as asked, or larger if a later change has a verdict.
function sampleSize(wanted) {
  const judged = sample.mentions.findLastIndex(i => verdicts[i]) + 1;
  return Math.min(sample.mentions.length, Math.max(wanted, SAMPLE_STEP * Math.ceil(judged / SAMPLE_STEP)));
}

function exportVerdicts(size) {
  const lines = sample.lines.slice(0, size).map((line, at) => (verdicts[sample.mentions[at]] ?? "") + line);
  const href = URL.createObjectURL(new Blob(["\ufeff", sample.header, ...lines], { type: "text/csv" }));
  el("a", { href, download: "verdicts.csv" }).click();
}

function verdictBadge(i) {
  const verdict = VERDICTS.find(({ word }) => word === verdicts[i]);
  return verdict ? el(`span.badge.${verdict.kind}`, {}, verdict.name) : [];
}

const verdictButtons = (i, onVerdict) => [
  el("span", {}, "This change is"),
  el("span.choice", {}, VERDICTS.map(({ key, name, word, meaning }) =>
    toggle(verdicts[i] === word, () => onVerdict(verdicts[i] === word ? undefined : word),
      { "data-verdict": name, title: meaning }, name, " ", el("kbd", {}, key)))),
];

function reviewProgress(size, onMore) {
  const counts = tally(sample.mentions, i => verdicts[i]);
  const judged = sample.mentions.length - (counts.get(undefined) ?? 0);
  return [
    el("span.progress", {}, el("b", {}, `${judged} of ${size} judged`), ": ",
      VERDICTS.map(({ name, word }) => `${counts.get(word) ?? 0} ${name}`).join(", ")),
    el("span.choice", {},
      el("button.export", { onclick: () => exportVerdicts(size) }, "Export CSV"),
      size < sample.mentions.length && el("button.enlarge", { onclick: onMore }, "Draw more")),
    el("span", {}, "Skip none. Then export, and run ",
      el("code", {}, "typelink review score verdicts.csv"), "."),
    !stored && el("b.bad", {}, "This browser does not keep verdicts. Export them before you leave."),
  ];
}
