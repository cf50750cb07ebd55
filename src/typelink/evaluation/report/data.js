"use strict";
// The report's data, and the helpers that the other scripts share.
// Users' text reaches the page only as text nodes and attribute values, never as markup.

const UNANNOTATED = 0, NULL = 1; // places in `strings`; the second is NIL, or no type

const summary = JSON.parse(document.querySelector("script.summary").textContent);
const { strings, comparison } = summary;
const column = {}; // name → one number for each mention, in reading order
const hues = new Map(Object.entries(summary.hues));
const linkNames = new Map(Object.entries(summary.linkNames)), classNames = new Map();
const descriptions = new Map();

const blockNodes = document.querySelectorAll("script.block");
const blocks = new Map(), blockStarts = [0];
for (const size of summary.blockSizes) blockStarts.push(blockStarts.at(-1) + size);

function unpack(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function loadColumns() {
  await Promise.all(Object.entries(summary.columns).map(async ([name, text]) => {
    column[name] = new Int32Array(await unpack(text).arrayBuffer());
  }));
}

// For each mention of a block, a map from its candidates to their scores.
function candidates({ names, sizes, scores }) {
  let at = 0;
  return sizes.map(size => new Map(names.slice(at, at + size).map(name => [name, scores[at++]])));
}

async function loadBlock(number) {
  const block = await unpack(blockNodes[number].textContent).json();
  for (const [link, name] of Object.entries(block.linkNames)) linkNames.set(link, name);
  for (const [key, name] of Object.entries(block.classNames)) classNames.set(key, name);
  for (const [link, text] of Object.entries(block.descriptions)) descriptions.set(link, text);
  const types = candidates(block.types), links = candidates(block.links);
  return block.rows.map(([lead, tail, pairs, cut, linkSource, reason, factors, ...classes], at) =>
    ({ lead, tail, pairs, cut, linkSource, reason, factors, classes, types: types[at], links: links[at] }));
}

async function detail(mention) {
  const number = blockStarts.findLastIndex(start => start <= mention);
  if (!blocks.has(number)) {
    if (blocks.size > 16) blocks.clear();
    blocks.set(number, loadBlock(number));
  }
  return (await blocks.get(number))[mention - blockStarts[number]];
}

const typeChanged = i => column.oldType[i] !== column.newType[i];
const linkChanged = i => column.oldLink[i] !== column.newLink[i];
const changed = i => typeChanged(i) || linkChanged(i);

// With gold data, the columns that end in "Right" hold 1, -1, or 0 where it does not say.
const typeGain = i => column.newTypeRight[i] - column.oldTypeRight[i];
const linkGain = i => column.newLinkRight[i] - column.oldLinkRight[i];
const fixed = i => typeGain(i) > 0 || linkGain(i) > 0;
const broken = i => typeGain(i) < 0 || linkGain(i) < 0;
const wrong = i => column.newTypeRight[i] < 0 || column.newLinkRight[i] < 0;
const wasWrong = i => column.oldTypeRight[i] < 0 || column.oldLinkRight[i] < 0;
const outcome = i => !comparison ? "" : broken(i) ? "broken" : fixed(i) ? "fixed" : "";

function select(test) {
  const found = new Int32Array(column.text.length);
  let size = 0;
  for (let i = 0; i < found.length; i++) if (test(i)) found[size++] = i;
  return found.subarray(0, size);
}

function tally(mentions, key) {
  const counts = new Map();
  for (const i of mentions) {
    const value = key(i);
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

const byId = id => document.getElementById(id);
const present = children => children.flat(4).filter(child => child || child === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick") node.onclick = value;
    else node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

// An element such as el("span.badge.fixed", {title: "…"}, "fixed").
function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, attributes, children);
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = value => value.toLocaleString("en");
const many = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const signed = value => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(3);

const nameOfClass = key => classNames.get(key) ?? key;

// A link's name, or else the link without its well-known address. Tooltips have the full one.
function nameOfLink(link) {
  if (linkNames.has(link)) return linkNames.get(link);
  const title = link.replace(/^https?:\/\/[\w.]*(dbpedia|wikipedia|wikidata)\.org\/\w+\//, "");
  return /\s/.test(title) ? title : title.replaceAll("_", " ");
}

function linkLabel(code) {
  return code === NULL
    ? el("span.nil", {}, "NIL")
    : el("span.link", { title: strings[code] }, nameOfLink(strings[code]));
}

function tinted(node, label) {
  node.style.setProperty("--hue", hues.get(label) ?? 240);
  return node;
}

const typeChip = label => tinted(el("span.type", { title: label }, label || "no type"), label);
const toggle = (pressed, onclick, attributes, ...content) =>
  el("button", { "aria-pressed": pressed, onclick, ...attributes }, content);
const put = (id, ...children) => byId(id).replaceChildren(...present(children));
