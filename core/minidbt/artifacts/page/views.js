// What the main pane shows: the overview, one node, or the results of a search.

const MOST_RESULTS = 100;
const listed = project.entries.filter((entry) => !entry.hidden);

function overviewView() {
  const counts = Object.entries(KINDS).map(([kind, title]) => [title, listed.filter((entry) => entry.kind === kind).length]);
  const drawn = listed.filter((entry) => !isTest(entry) && entry.kind !== "macro");
  return [
    el("h1", {}, project.project),
    el("div", { class: "quiet" }, `Target ${project.target}, generated ${new Date(project.generated).toLocaleString()}`),
    project.errors.map((error) => el("p", { class: "warning" }, `Columns could not be read from ${error}`)),
    prose(project.overview),
    el("dl", { class: "counts" }, counts.filter(([, count]) => count).map(([title, count]) => fact(title, count))),
    drawn.length > MOST_BOXES && el("p", { class: "quiet" }, "Choose a node, or search for one, to see its lineage."),
    drawn.length > 0 && drawn.length <= MOST_BOXES && section("Lineage", null, graph(drawn)),
  ];
}

function fact(label, value) {
  if (typeof value === "object") {
    const lines = Array.isArray(value) ? value.map((item) => JSON.stringify(item))
      : Object.entries(value).map(([key, item]) => `${key}: ${JSON.stringify(item)}`);
    return el("div", { class: "wide" }, el("dt", {}, label), el("dd", {}, el("code", {}, lines.join("\n"))));
  }
  const text = String(value);
  return el("div", {}, el("dt", {}, label), el("dd", {}, /^https?:\/\/\S+$/.test(text) ? el("a", { href: text }, text) : text));
}

function entryView(entry) {
  const tests = entry.kind === "macro" ? [] : entry.children.filter(isTest).sort(byName);
  const code = [["Source", entry.code], ["Compiled", entry.compiled]].filter(([, text]) => text);
  return [
    el("h1", {}, entry.name),
    el("div", {},
      el("span", { class: "chip", "data-kind": entry.kind }, kindName(entry)),
      entry.package !== project.project && el("span", { class: "chip" }, `package ${entry.package}`),
      entry.tags.map((tag) => el("a", { class: "chip", href: `#!/search/${encodeURIComponent(`tag:${tag}`)}` }, `#${tag}`))),
    entry.description && prose(entry.description),
    el("dl", {}, Object.entries(entry.facts ?? {}).map(([label, value]) => fact(label, value))),
    lineageSection(entry),
    entry.columns.length && columnsSection(entry, tests),
    tests.length && section("Tests", null, table(["Test", "Kind", "Severity"], tests.map((test) => [
      el("a", { href: address(test) }, test.name),
      test.test?.name ?? (test.kind === "test" ? "singular" : "unit test"),
      test.facts.Severity ?? "error",
    ]))),
    code.length && switchable("Code", code.map(([label, text]) => [label, () => highlighted(text)])),
    linksSection("Macros", entry.macros),
    entry.kind === "macro" && linksSection("Used by", entry.children),
  ];
}

function columnsSection(entry, tests) {
  if (entry.kind === "macro") {
    const rows = entry.columns.map((item) => [el("code", {}, item.name), item.type, prose(item.description)]);
    return section("Arguments", null, table(["Argument", "Type", "Description"], rows));
  }
  const bare = (name) => String(name).replace(/^["`]|["`]$/g, "").toLowerCase();
  const own = tests.filter(({ test }) => test?.column && test.on === entry.id);
  return section("Columns", null, table(["Column", "Type", "Description", "Tests"], entry.columns.map((column) => [
    el("code", {}, column.name),
    column.missing ? el("span", { class: "warning" }, "not in the warehouse") : el("code", { class: "quiet" }, column.type?.toLowerCase()),
    prose(column.description),
    own.filter(({ test }) => bare(test.column) === bare(column.name))
      .map((test) => el("a", { class: "chip", href: address(test) }, test.test.name)),
  ])));
}

const linksSection = (title, entries) =>
  entries.length && section(title, null, el("div", { class: "links" }, [...entries].sort(byName).map(link)));

const plain = (html = "") => html.replace(/<[^>]*>/g, "").replaceAll("&quot;", '"').replaceAll("&lt;", "<")
  .replaceAll("&gt;", ">").replaceAll("&amp;", "&");

// Where a word can be found, the most telling place first.
const PLACES = {
  name: (entry) => entry.name,
  tag: (entry) => entry.tags.join("\n"),
  column: (entry) => entry.columns.map((column) => column.name).join("\n"),
  description: (entry) => [entry, ...entry.columns].map((item) => plain(item.description)).join("\n"),
  code: (entry) => entry.code ?? "",
};

// Every word must be found. A word such as `column:id` is sought in that place alone.
function search(query) {
  const places = Object.keys(PLACES);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const place = places.find((name) => word.startsWith(`${name}:`));
    return place ? [word.slice(place.length + 1), [place]] : [word, places];
  });
  const hits = [];
  for (const entry of listed) {
    const text = (entry.searchText ??= Object.fromEntries(places.map((name) => [name, PLACES[name](entry).toLowerCase()])));
    const found = words.map(([word, within]) => within.find((name) => text[name].includes(word)));
    if (found.includes(undefined)) continue;
    const distance = Math.max(...found.map((name) => places.indexOf(name)));
    hits.push({ entry, found, score: text.name === query.trim().toLowerCase() ? -1 : distance + (isTest(entry) ? places.length : 0) });
  }
  return hits.sort((a, b) => a.score - b.score || a.entry.name.length - b.entry.name.length || byName(a.entry, b.entry));
}

function searchView(query) {
  const hits = search(query);
  const shown = hits.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${hits.length}` : `${hits.length || "Nothing"} found`;
  return [
    el("h1", {}, `Search: ${query}`),
    el("p", { class: "quiet" }, `${shown}. Narrow a word with name:, tag:, column:, description: or code:.`),
    hits.length && table(["Name", "Kind", "Found in", "Description"], hits.slice(0, MOST_RESULTS).map(({ entry, found }) => {
      const description = plain(entry.description);
      const summary = description.length > 120 ? `${description.slice(0, 119)}…` : description;
      return [link(entry), kindName(entry), [...new Set(found)].join(", "), el("span", { class: "quiet" }, summary)];
    })),
  ];
}
