// The graph, drawn in columns from sources on the left to what reads them on the right.

const MOST_BOXES = 300;
const SMALLEST_SCALE = 0.8;
const BOX = { height: 28, rowGap: 12, lane: 10, columnGap: 40, margin: 20, letter: 7.25, longestName: 36 };

// The nearest relatives come first, so those are what is kept of a graph too large to draw.
function relatives(entry, depth) {
  const found = new Set([entry]);
  let edges = { parents: [entry], children: [entry] };
  for (let step = 0; step < depth && edges.parents.length + edges.children.length; step++) {
    const next = { parents: [], children: [] };
    for (const side of ["parents", "children"]) {
      for (const relative of edges[side].flatMap((member) => member[side])) {
        if (found.has(relative) || isTest(relative) || relative.hidden) continue;
        found.add(relative);
        next[side].push(relative);
      }
    }
    edges = next;
  }
  return [...found];
}

function columnsOf(members) {
  const boxes = new Map(members.map((entry) => [entry, { entry, parents: [], children: [] }]));
  for (const box of boxes.values()) {
    box.parents = box.entry.parents.map((parent) => boxes.get(parent)).filter(Boolean);
    for (const parent of box.parents) parent.children.push(box);
  }
  const rank = (box) => (box.rank ??= 1 + Math.max(-1, ...box.parents.map(rank)));
  const lastFirst = [...boxes.values()].sort((a, b) => rank(b) - rank(a));
  // Each box moves up to its nearest child, which keeps edges short.
  for (const box of lastFirst) {
    if (box.children.length) box.rank = Math.min(...box.children.map((child) => child.rank)) - 1;
  }
  const columns = [];
  for (const box of lastFirst.sort((a, b) => byName(a.entry, b.entry))) (columns[box.rank] ??= []).push(box);
  for (const box of lastFirst) addLanes(box, columns);
  return columns.filter(Boolean);
}

// An edge that skips a column gets a lane there, so that it never seems to touch a box in its way.
function addLanes(box, columns) {
  box.edges = [];
  const children = box.children.splice(0);
  const stops = [box];
  for (const child of children) {
    while (box.rank + stops.length < child.rank) {
      const lane = { parents: [stops.at(-1)], children: [], owner: box };
      stops.at(-1).children.push(lane);
      (columns[box.rank + stops.length] ??= []).push(lane);
      stops.push(lane);
    }
    const last = stops[child.rank - box.rank - 1];
    last.children.push(child);
    child.parents[child.parents.indexOf(box)] = last;
  }
}

// Sorting by the mean row of the neighbours, in each direction by turns, undoes most crossings.
function untangle(columns) {
  const number = (column) => column.forEach((box, index) => (box.row = index - (column.length - 1) / 2));
  columns.forEach(number);
  for (const side of ["parents", "children", "parents", "children", "parents"]) {
    for (const column of side === "parents" ? columns : [...columns].reverse()) {
      for (const box of column) {
        box.pull = box[side].length ? box[side].reduce((sum, other) => sum + other.row, 0) / box[side].length : box.row;
      }
      number(column.sort((a, b) => a.pull - b.pull));
    }
  }
}

function graph(members, current) {
  const columns = columnsOf(members.slice(0, MOST_BOXES));
  untangle(columns);
  const pitch = (box) => (box.entry ? BOX.height + BOX.rowGap : BOX.lane);
  const extent = (column) => column.reduce((sum, box) => sum + pitch(box), 0);
  const height = Math.max(...columns.map(extent)) + 2 * BOX.margin;
  let x = BOX.margin;
  for (const column of columns) {
    const letters = Math.min(BOX.longestName, Math.max(...column.map((box) => box.entry?.name.length ?? 0)));
    const width = letters * BOX.letter + 20;
    let top = (height - extent(column)) / 2;
    for (const box of column) {
      Object.assign(box, { x, width, y: top + pitch(box) / 2 });
      top += pitch(box);
    }
    x += width + BOX.columnGap;
  }
  const width = x - BOX.columnGap + BOX.margin;
  const edges = columns.flat().flatMap((box) => box.parents.map((parent) => edge(parent, box)));
  const boxes = columns.flat().filter((box) => box.entry);
  // It shrinks to fit, as far as the names stay readable.
  const style = `width: 100%; max-width: ${width}px; min-width: ${width * SMALLEST_SCALE}px`;
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, style }, edges, boxes.map((box) => drawBox(box, current)));
  const frame = el("div", { class: "graph" }, picture);
  const centre = boxes.find((box) => box.entry === current);
  if (centre) {
    queueMicrotask(() => {
      const scale = picture.clientWidth / width;
      frame.scrollTo((centre.x + centre.width / 2) * scale - frame.clientWidth / 2, centre.y * scale - frame.clientHeight / 2);
    });
  }
  const cut = members.length > MOST_BOXES;
  return el("div", {}, frame, cut && el("p", { class: "quiet" }, `The nearest ${MOST_BOXES} of ${members.length} nodes.`));
}

function edge(from, to) {
  const start = from.x + from.width;
  const bend = (start + to.x) / 2;
  const through = to.entry ? "" : `h${to.width}`;
  const path = svg("path", { d: `M${start} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${to.x} ${to.y}${through}` });
  (from.owner ?? from).edges.push(path);
  to.edges?.push(path);
  return path;
}

function drawBox(box, current) {
  const { entry, x, y, width } = box;
  const label = entry.name.length > BOX.longestName ? `${entry.name.slice(0, BOX.longestName - 1)}…` : entry.name;
  const drawn = svg("a", { href: address(entry), class: entry === current ? "box current" : "box", "data-kind": entry.kind },
    svg("title", {}, `${entry.name} (${kindName(entry)})`),
    svg("rect", { x, y: y - BOX.height / 2, width, height: BOX.height, rx: 6 }),
    svg("text", { x: x + 10, y: y + 4 }, label));
  drawn.onmouseenter = drawn.onmouseleave = (event) =>
    box.edges.forEach((path) => path.classList.toggle("lit", event.type === "mouseenter"));
  return drawn;
}

function lineageSection(entry) {
  if (entry.kind === "macro" || relatives(entry, 1).length === 1) return null;
  const depths = [["1 step", 1], ["2 steps", 2], ["All", Infinity]];
  const first = relatives(entry, Infinity).length <= 25 ? 2 : relatives(entry, 2).length <= 40 ? 1 : 0;
  return switchable("Lineage", depths.map(([label, depth]) => [label, () => graph(relatives(entry, depth), entry)]), first);
}
