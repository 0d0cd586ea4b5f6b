"use strict";
// The project's data, and the small pieces that every view is made of.

const project = JSON.parse(document.getElementById("data").textContent);
const byId = new Map();
for (const entry of project.entries) {
  for (const key of ["folder", "tags", "parents", "macros", "columns", "children"]) entry[key] ??= [];
  byId.set(entry.id, entry);
}
for (const entry of project.entries) {
  entry.parents = entry.parents.map((id) => byId.get(id)).filter(Boolean);
  entry.macros = entry.macros.map((id) => byId.get(id)).filter(Boolean);
  for (const used of [...entry.parents, ...entry.macros]) used.children.push(entry);
}

const KINDS = {
  source: "Sources", seed: "Seeds", function: "Functions", model: "Models", snapshot: "Snapshots",
  exposure: "Exposures", semantic_model: "Semantic models", metric: "Metrics", saved_query: "Saved queries",
  analysis: "Analyses", test: "Tests", unit_test: "Unit tests", macro: "Macros",
};
const isTest = (entry) => entry.kind === "test" || entry.kind === "unit_test";
const kindName = (entry) => entry.kind.replace("_", " ");
const byName = (a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0);
const address = (entry) => `#!/${entry.kind}/${encodeURIComponent(entry.id)}`;

// Children that are strings become text nodes, so the project's text is never read as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}
const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The one place that takes HTML: descriptions, which were made from Markdown with tags escaped.
function prose(html) {
  const block = el("div", { class: "prose" });
  block.innerHTML = html ?? "";
  return block;
}

const link = (entry) => el("a", { href: address(entry), "data-kind": entry.kind, title: entry.name }, entry.name);
const section = (title, controls, ...body) =>
  el("section", { id: title.toLowerCase().replaceAll(" ", "-") }, el("header", {}, el("h2", {}, title), controls), body);
const table = (headings, rows) =>
  el("table", {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", {}, heading)))),
    el("tbody", {}, rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));

// A section with a row of buttons, each of which draws the body in its own way.
function switchable(title, choices, first = 0) {
  const body = el("div");
  const buttons = choices.map(([label, draw]) => {
    const button = el("button", { type: "button" }, label);
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      body.replaceChildren(draw());
    };
    return button;
  });
  buttons[first].click();
  return section(title, buttons.length > 1 && buttons, body);
}

const KEYWORDS = `select from where with as join left right full inner outer cross on using group order by having
  limit union all distinct case when then else end and or not in is null true false like between over partition
  cast exists except intersect qualify recursive asc desc interval`.split(/\s+/).join("|");
const TOKEN = new RegExp(
  String.raw`(?<comment>--.*|/\*[^]*?\*/|\{#[^]*?#\})|(?<jinja>\{\{[^]*?\}\}|\{%[^]*?%\})|` +
  String.raw`(?<string>'[^'\n]*')|(?<keyword>\b(?:${KEYWORDS})\b)`, "gi");

function highlighted(source) {
  const text = source.trim();
  const code = el("code");
  let position = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    code.append(text.slice(position, match.index), el("span", { class: kind }, match[0]));
    position = match.index + match[0].length;
  }
  code.append(text.slice(position));
  return el("pre", {}, code);
}
