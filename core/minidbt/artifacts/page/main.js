// The tree at the side, and which view the address names.

const main = document.getElementById("main");
const tree = document.getElementById("tree");
const searchBox = document.getElementById("search");

const folderPath = (entry) =>
  [KINDS[entry.kind], ...(entry.package === project.project ? [] : [entry.package]), ...entry.folder];

// A folder's rows are made when it is first opened, since a project may have tens of thousands.
function folder(name, entries, depth) {
  const rows = el("div");
  const details = el("details", {}, el("summary", {}, el("span", {}, String(entries.length)), name), rows);
  details.dataset.name = name;
  details.expand = () => {
    if (!rows.firstChild) fill(rows, {}, folderRows(entries, depth + 1));
    details.open = true;
    return rows;
  };
  details.ontoggle = () => details.open && details.expand();
  return details;
}

function folderRows(entries, depth) {
  const groups = Map.groupBy(entries, (entry) => folderPath(entry)[depth]);
  const names = depth ? [...groups.keys()].filter(Boolean).sort() : Object.values(KINDS).filter((name) => groups.has(name));
  return [names.map((name) => folder(name, groups.get(name), depth)), (groups.get(undefined) ?? []).sort(byName).map(link)];
}

function openFolders(path) {
  let rows = tree;
  for (const name of path) rows = [...(rows?.children ?? [])].find((row) => row.dataset.name === name)?.expand();
  return [...(rows?.children ?? [])];
}

function markInTree(entry) {
  tree.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!entry || entry.test) return;
  const row = openFolders(folderPath(entry)).find((item) => item.getAttribute("href") === address(entry));
  row?.setAttribute("aria-current", "page");
  row?.scrollIntoView({ block: "nearest" });
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// Addresses have the form that dbt's docs use, so links to those from descriptions keep working.
function show() {
  const [, kind, rest = ""] = location.hash.match(/^#!\/(\w+)\/([^#]*)/) ?? [];
  const name = decoded(rest);
  const entry = kind === "search" ? undefined : byId.get(name);
  searchBox.value = kind === "search" ? name : "";
  let view;
  if (entry) view = entryView(entry);
  else if (kind === "search" && name.trim()) view = searchView(name);
  else if (name.trim()) view = [el("h1", {}, "Not found"), el("p", {}, `This project has no ${name}.`)];
  else view = overviewView();
  main.replaceChildren();
  fill(main, {}, view).scrollTo(0, 0);
  document.title = entry ? `${entry.name} · ${project.project}` : project.project;
  markInTree(entry);
}

searchBox.oninput = () => {
  const searching = location.hash.startsWith("#!/search/");
  history[searching ? "replaceState" : "pushState"](null, "", `#!/search/${encodeURIComponent(searchBox.value)}`);
  show();
};
searchBox.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  main.querySelector("td a[data-kind]")?.click();
  searchBox.blur();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.focus();
};
document.getElementById("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
};
window.onhashchange = show;

// A generic test is found on the node that it tests.
fill(tree, {}, folderRows(listed.filter((entry) => !entry.test), 0));
openFolders([KINDS.model]);
show();
