// The overview: headline figures and plots.

const card = (name, title, ...body) => el(`div.card.${name}`, {}, el("h2", {}, title), body);
const tip = text => svg("title", {}, text);
const label = (x, y, anchor, text, kind = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const plot = (width, name, ...marks) =>
  svg("svg", { viewBox: `0 0 ${width} 132`, role: "img", "aria-label": name }, marks);
const figure = (value, caption, kind = "") =>
  el("div.figure", {}, el(`b.${kind}`, {}, value), el("span", {}, caption));

// The measure that the headline reports, if there is gold data.
const MEASURE = ["type+link", "link", "type"].find(name => comparison?.measures[name]);

function significance({ low, high, p }) {
  const kind = p.f1 >= 0.05 ? "" : low.f1 > 0 ? "good" : high.f1 < 0 ? "bad" : "";
  const words = {
    good: "The gain is significant",
    bad: "The loss is significant",
    "": "The difference is not significant, and could be chance",
  };
  return [kind, words[kind]];
}

// The result in one line, which stays in sight when the overview is closed.
function brief() {
  const changes = `${number(select(changed).length)} of ${many(column.text.length, "mention")} changed.`;
  if (!MEASURE) return changes;
  const { revised } = comparison.measures[MEASURE].systems, [kind, words] = significance(revised);
  return [el(`b.${kind}`, {}, signed(revised.gain.f1)), ` ${MEASURE} F1. ${words}. ${changes}`];
}

function headline() {
  const total = column.text.length, changes = select(changed).length;
  const size = `${many(total, "mention")} in ${many(summary.documents.length, "document")}`;
  const counts = [
    figure(number(select(typeChanged).length), "types changed"),
    figure(number(select(linkChanged).length), "links changed"),
  ];
  if (!MEASURE) {
    const dropped = select(i => linkChanged(i) && column.newLink[i] === NULL).length;
    return card("headline", size,
      el("div.lead", {}, el("b", {}, percent(changes, total)), " of mentions changed"),
      el("p", {}, "There is no gold data. To estimate the gain, review a sample of the changes."),
      el("div.figures", {}, counts, figure(number(dropped), "of them to NIL")));
  }
  const { baseline, systems: { revised } } = comparison.measures[MEASURE];
  const { score, gain, low, high, p } = revised, [kind, words] = significance(revised);
  const chance = p.f1 < 0.001 ? "p < 0.001" : `p = ${p.f1.toFixed(3)}`;
  return card("headline", size,
    el("div.lead", {}, el(`b.${kind}`, {}, signed(gain.f1)),
      ` ${MEASURE} F1, ${baseline.f1.toFixed(3)} → ${score.f1.toFixed(3)}`),
    el("p", {}, `${words}: ${chance}, with a 95% interval of ${signed(low.f1)} to ${signed(high.f1)}.`),
    el("div.figures", {}, counts,
      figure(number(revised.fixed), `fixed in ${MEASURE}`, "good"),
      figure(number(revised.broken), `broken in ${MEASURE}`, "bad")),
    filterNote(revised));
}

// The filters can count otherwise than the measure does.
function filterNote(counted) {
  const [mended, spoilt] = [fixed, broken].map(test => select(test).length);
  return (mended !== counted.fixed || spoilt !== counted.broken) && el("p.note", {},
    `The filters list ${number(mended)} fixed and ${number(spoilt)} broken, because they judge each type ` +
    "and each link by itself, and count a right NIL.");
}

function gainPlot() {
  const measures = Object.entries(comparison.measures);
  const ends = measures.flatMap(([, { achievable, systems: { revised } }]) =>
    [achievable ?? 0, revised.low.f1, revised.high.f1, revised.gain.f1]);
  const least = Math.min(0, ...ends), most = Math.max(0.01, ...ends);
  const x = value => 96 + 240 * (value - least) / (most - least);
  const step = Math.min(34, 130 / measures.length);
  const bar = (value, y, kind) => svg("rect", {
    x: x(Math.min(0, value)), y: y - 7, width: Math.abs(x(value) - x(0)), height: 14, rx: 2, class: kind,
  });
  const rows = measures.map(([name, { baseline, achievable, systems: { revised } }], row) => {
    const y = step * (row + 0.5), gain = revised.gain.f1;
    const [low, high] = [x(revised.low.f1), x(revised.high.f1)];
    return svg("g", {},
      tip(`${name}: F1 ${baseline.f1.toFixed(3)} → ${revised.score.f1.toFixed(3)}, ` +
        `p = ${revised.p.f1.toFixed(4)}; achievable ${signed(achievable ?? 0)}`),
      label(88, y + 4, "end", name),
      bar(achievable ?? 0, y, "room"), bar(gain, y, gain < 0 ? "loss" : "gain"),
      line(low, y, high, y, "whisker"),
      [low, high].map(end => line(end, y - 4, end, y + 4, "whisker")),
      label(396, y + 4, "end", signed(gain), "strong"),
      revised.share !== null && label(440, y + 4, "end", `${Math.round(100 * revised.share)}%`));
  });
  return card("gain", "Gain in F1, 95% interval, and share of the achievable",
    plot(440, "Gain in F1 by measure", rows, line(x(0), 0, x(0), step * measures.length, "axis")),
    el("p.note", {}, "Grey is the achievable gain: that of always choosing the right answer, " +
      "wherever the tools offered it in the document."));
}

// Axes from 0 to 1, for the two plots of confidence.
const across = value => 34 + 186 * value;
const up = value => 114 - 106 * value;
const confidenceAxis = () => [
  line(across(0), up(0), across(1), up(0), "axis"),
  label(across(0), 128, "middle", "0"), label(across(1), 128, "middle", "1"),
  label(across(0.5), 128, "middle", "confidence"),
];

function calibrationPlot() {
  const { error, bins } = comparison.calibration.revised;
  const largest = Math.max(...bins.map(bin => bin.mentions));
  const points = bins.map(bin => `${across(bin.confidence)},${up(bin.accuracy)}`).join(" ");
  return card("calibration", `Calibration error ${error.toFixed(3)}`,
    plot(230, "Accuracy by confidence", confidenceAxis(),
      line(across(0), up(0), across(0), up(1), "axis"),
      line(across(0), up(0), across(1), up(1), "ideal"),
      label(28, up(1) + 4, "end", "1"), label(28, up(0.5) + 4, "end", "right"),
      svg("polyline", { points, class: "curve" }),
      bins.map(bin => svg("circle", {
        cx: across(bin.confidence), cy: up(bin.accuracy), class: "dot",
        r: 2 + 5 * Math.sqrt(bin.mentions / largest),
      }, tip(`${many(bin.mentions, "mention")} with a mean confidence of ` +
        `${bin.confidence.toFixed(2)}: ${percent(bin.accuracy, 1)} are right`)))),
    el("p.note", {}, "The error is the mean gap between confidence and the share that is right."));
}

function confidencePlot(scored) {
  const tenth = i => Math.min(9, Math.floor(column.confidence[i] / 100));
  const all = tally(scored, tenth), changes = tally(scored.filter(changed), tenth);
  const largest = Math.max(...all.values());
  const bar = (bin, count, kind) => svg("rect", {
    x: across(bin / 10) + 1, y: up(count / largest), width: 16.6,
    height: up(0) - up(count / largest), class: kind,
  });
  return card("confidence", "Confidence, with changes in colour",
    plot(230, "Mentions by confidence", confidenceAxis(),
      [...all].map(([bin, count]) => svg("g", {},
        tip(`${many(count, "mention")}, ${number(changes.get(bin) ?? 0)} changed`),
        bar(bin, count, "room"), bar(bin, changes.get(bin) ?? 0, "change")))));
}

function typeChanges(onPick) {
  const moves = select(typeChanged), size = strings.length;
  const top = [...tally(moves, i => column.oldType[i] * size + column.newType[i])]
    .sort((a, b) => b[1] - a[1]).slice(0, 5);
  return card("moves", "Commonest type changes",
    top.map(([key, count]) => {
      const from = Math.floor(key / size), to = key % size, bar = el("i", {});
      bar.style.width = `${100 * count / top[0][1]}%`;
      return el("button.move", { onclick: () => onPick(from, to) },
        el("span", {}, typeChip(strings[from]), " → ", typeChip(strings[to])),
        el("span", {}, bar), number(count));
    }),
    !top.length && el("p", {}, "No type changed."));
}

function overview(onPick) {
  const scored = select(i => column.confidence[i] >= 0);
  return present([
    headline(),
    comparison && Object.keys(comparison.measures).length > 0 && gainPlot(),
    comparison?.calibration.revised ? calibrationPlot() : scored.length > 0 && confidencePlot(scored),
    typeChanges(onPick),
  ]);
}
