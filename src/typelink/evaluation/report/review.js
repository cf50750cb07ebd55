// Verdicts on a random sample of the changes.

const VERDICTS = [
  { key: "r", name: "right", word: "better", kind: "fixed", meaning: "The new answer is right, and the old one was wrong" },
  { key: "w", name: "wrong", word: "worse", kind: "broken", meaning: "The old answer was right, and the new one is wrong" },
  { key: "n", name: "neither", word: "same", kind: "neutral", meaning: "Both are wrong, or both will do" },
];
const SAMPLE_STEP = 100;
const verdicts = new Store(`verdicts-${summary.sampleId}`); // mention → the word for the CSV

let sample; // the CSV's `header` and `lines`, and the lines' `mentions`

// The sample's size: as asked, or larger if a later change has a verdict.
function sampleSize(wanted) {
  const judged = sample.mentions.findLastIndex(i => verdicts.get(i)) + 1;
  return Math.min(sample.mentions.length, Math.max(wanted, SAMPLE_STEP * Math.ceil(judged / SAMPLE_STEP)));
}

function exportVerdicts(size) {
  verdicts.load();
  const lines = sample.lines.slice(0, sampleSize(size));
  download("verdicts.csv", [sample.header, ...lines.map((line, at) => (verdicts.get(sample.mentions[at]) ?? "") + line)]);
}

function verdictBadge(i) {
  const verdict = VERDICTS.find(({ word }) => word === verdicts.get(i));
  return verdict ? el(`span.badge.${verdict.kind}`, {}, verdict.name) : [];
}

const verdictButtons = (i, onVerdict) => [
  el("span", {}, "This change is"),
  el("span.choice", {}, VERDICTS.map(({ key, name, word, meaning }) =>
    toggle(verdicts.get(i) === word, once(() => onVerdict(verdicts.get(i) === word ? undefined : word)),
      { "data-verdict": name, title: meaning }, name, " ", el("kbd", {}, key)))),
];

function reviewProgress(size, onMore) {
  const counts = tally(sample.mentions, i => verdicts.get(i));
  const judged = sample.mentions.length - (counts.get(undefined) ?? 0);
  return [
    el("span.progress", {}, el("b", {}, `${judged} of ${size} judged`), ": ",
      VERDICTS.map(({ name, word }) => `${counts.get(word) ?? 0} ${name}`).join(", ")),
    el("span.choice", {},
      el("button.export", { onclick: () => exportVerdicts(size) }, "Export CSV"),
      size < sample.mentions.length && el("button.enlarge", { onclick: onMore }, "Draw more")),
    el("span", {}, "Skip none. Then export, and run ",
      el("code", {}, "typelink review score verdicts.csv"), "."),
    storageWarning(),
  ];
}
