"use strict";
// The report's data, and the helpers that the other scripts share.
// Users' text reaches the page only as text nodes and attribute values, never as markup.

const ABSENT = 0, NONE = 1; // places in `strings`: not annotated, and NIL or no type

const summary = JSON.parse(document.querySelector("script.summary").textContent);
const { strings, standing } = summary;
const blockNodes = document.querySelectorAll("script.block");
const blocks = new Map();
const column = {}; // name → one number for each mention, in reading order

async function unpack(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function loadColumns() {
  await Promise.all(Object.entries(summary.columns).map(async ([name, text]) => {
    column[name] = new Int32Array(await (await unpack(text)).arrayBuffer());
  }));
}

async function detail(mention) {
  const number = Math.floor(mention / summary.block);
  if (!blocks.has(number)) {
    if (blocks.size > 16) blocks.clear();
    blocks.set(number, unpack(blockNodes[number].textContent).then(reply => reply.json()));
  }
  const [lead, tail, types, links, typeScores, linkScores, cells, cut, reason, ...classes] =
    (await blocks.get(number))[mention % summary.block];
  return { lead, tail, types, links, typeScores, linkScores, cells, cut, reason, classes };
}

const typeChanged = i => column.oldType[i] !== column.newType[i];
const linkChanged = i => column.oldLink[i] !== column.newLink[i];
const changed = i => typeChanged(i) || linkChanged(i);
const judged = i => standing && column.judged[i];
const fixed = i => judged(i) && !column.wasRight[i] && column.isRight[i];
const broken = i => judged(i) && column.wasRight[i] && !column.isRight[i];
const wrong = i => judged(i) && !column.isRight[i];
const outcome = i => fixed(i) ? "fixed" : broken(i) ? "broken" : changed(i) ? "changed" : "";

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
const present = children => children.flat(2).filter(child => child || child === 0);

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

// A link without its well-known address, for reading; the full one is in each tooltip.
function shortLink(link) {
  const title = link.replace(/^https?:\/\/[\w.]*(dbpedia|wikipedia|wikidata)\.org\/\w+\//, "");
  return /\s/.test(title) ? title : title.replaceAll("_", " ");
}

function linkName(code) {
  return code === NONE
    ? el("span.nil", {}, "NIL")
    : el("span.link", { title: strings[code] }, shortLink(strings[code]));
}

// Hues that stay clear of the green and red of fixed and broken.
const HUES = [[/^PER/i, 265], [/^ORG/i, 215], [/^(LOC|GPE|place)/i, 185], [/^MISC/i, 320]];

function tinted(node, label) {
  const spread = [...label].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 160, 0);
  node.style.setProperty("--hue", HUES.find(([name]) => name.test(label))?.[1] ?? 175 + spread);
  return node;
}

const typeChip = label => tinted(el("span.type", {}, label || "no type"), label);
