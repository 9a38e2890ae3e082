"use strict";

const ROWS_PER_PAGE = 25;
const POLL_MILLISECONDS = 1000;
const PLOT_CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};
const RANKED = new Set(["best", "on the front", "complete"]);

const byId = (id) => document.getElementById(id);
let content = JSON.parse(byId("content").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Make the children of `parent` match `items`, moving as few as possible: the browser keeps the
// reader's place by holding on to a node that is in view.
function reconcile(parent, items, create, update) {
  const keys = new Set(items.map((item) => item.key));
  [...parent.children].filter((node) => !keys.has(node.key)).forEach(discard);
  items.forEach((item, position) => {
    const node = [...parent.children].find((child) => child.key === item.key) ?? create();
    if (parent.children[position] !== node) {
      parent.insertBefore(node, parent.children[position] ?? null);
    }
    node.key = item.key;
    update(node, item);
  });
}

function discard(node) {
  for (const plot of [node, ...node.querySelectorAll(".plot")]) {
    watcher.unobserve(plot);
    if (plot.data) Plotly.purge(plot);
  }
  node.remove();
}

// Figures are drawn only once they come near the screen, so that a large report opens at once.
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      target.isNear = isIntersecting;
      if (isIntersecting) draw(target);
    }
  },
  { rootMargin: "300px" },
);

function draw(plot) {
  if (!plot.waiting) return;
  const { data, layout } = plot.waiting;
  plot.waiting = null;
  Plotly.react(plot, data, { ...layout, uirevision: "kept" }, PLOT_CONFIG);
}

function newPlot() {
  const plot = element("div", { className: "plot" });
  watcher.observe(plot);
  return plot;
}

function showSections() {
  const newSection = () =>
    element("section", { className: "card" }, ...["h2", "p", "div"].map((tag) => element(tag)));
  reconcile(byId("sections"), content.sections, newSection, (node, section) => {
    const [heading, note, figures] = node.children;
    heading.textContent = section.key;
    Object.assign(note, { className: "note", textContent: section.note });
    figures.className = section.isGrid ? "figures grid" : "figures";
    reconcile(figures, section.figures, newPlot, (plot, figure) => {
      plot.style.height = `${figure.layout.height}px`;
      plot.waiting = figure;
      if (plot.isNear) draw(plot);
    });
  });
}

const columnKey = (column) => `${column.kind} ${column.name}`;
const firstGoal = content.table.find((column) => column.kind === "goal");
const view = { key: columnKey(firstGoal), sign: firstGoal.sign, page: 0 };

const INFINITIES = new Map([["inf", Infinity], ["-inf", -Infinity]]);
const collator = new Intl.Collator("en", { numeric: true });

function orderedRows() {
  const [numbers, statuses] = content.table;
  const column = content.table.find((each) => columnKey(each) === view.key) ?? numbers;
  const wanted = byId("filter").value.trim().toLowerCase();
  const mentions = (cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted);
  const rows = numbers.cells.filter(
    (row) => !wanted || content.table.some(({ cells }) => mentions(cells[row])),
  );
  const cells = column.cells.map((cell) => INFINITIES.get(cell) ?? cell);
  // Whichever way it is sorted, blanks go last, and so do results that cannot be best.
  const tiers = cells.map((cell, row) => {
    if (cell === null) return 3;
    if (column.kind !== "goal") return typeof cell === "number" ? 0 : 1;
    return RANKED.has(statuses.cells[row]) && Number.isFinite(cell) ? 0 : 1;
  });
  const compare = (a, b) => (typeof a === "string" ? collator.compare(a, b) : a - b);
  const isBest = (row) => column.kind === "goal" && statuses.cells[row] === "best";
  return rows.sort(
    (a, b) =>
      tiers[a] - tiers[b] || view.sign * compare(cells[a], cells[b]) || isBest(b) - isBest(a),
  );
}

function cellText(cell) {
  if (typeof cell !== "number") return cell ?? "";
  const size = Math.abs(cell);
  const isUnwieldy = size && (size < 1e-4 || size > Number.MAX_SAFE_INTEGER);
  return isUnwieldy ? cell.toExponential() : String(cell);
}

function sortBy(column) {
  view.sign = view.key === columnKey(column) ? -view.sign : (column.sign ?? 1);
  Object.assign(view, { key: columnKey(column), page: 0 });
  showTable();
}

function showTable() {
  const columns = content.table;
  const rows = orderedRows();
  const nPages = Math.max(1, Math.ceil(rows.length / ROWS_PER_PAGE));
  view.page = Math.min(view.page, nPages - 1);
  const first = view.page * ROWS_PER_PAGE;
  const visible = rows.slice(first, first + ROWS_PER_PAGE);
  const { tHead, tBodies } = byId("trials").querySelector("table");

  const keyed = columns.map((column) => ({ ...column, key: columnKey(column) }));
  const newHeader = () => element("th", { scope: "col" }, element("button"));
  reconcile(tHead.rows[0] ?? tHead.insertRow(), keyed, newHeader, (header, column) => {
    header.className = column.kind;
    header.ariaSort = column.key !== view.key ? null : view.sign > 0 ? "ascending" : "descending";
    Object.assign(header.firstChild, { textContent: column.name, onclick: () => sortBy(column) });
  });
  tBodies[0].replaceChildren(
    ...visible.map((row) => {
      const line = element("tr");
      line.dataset.status = columns[1].cells[row];
      for (const { kind, cells } of columns) {
        const text = cellText(cells[row]);
        line.append(element("td", { className: kind, title: text.length > 40 ? text : "" }, text));
      }
      return line;
    }),
  );

  const [from, to, all] = [first + 1, first + visible.length, rows.length].map((n) =>
    n.toLocaleString("en"),
  );
  byId("range").textContent = rows.length ? `${from} to ${to} of ${all}` : "No trial matches";
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = view.page === nPages - 1;
  byId("trials").hidden = !columns[0].cells.length;
}

function turnTo(page) {
  view.page = page;
  showTable();
}

function showAnswer() {
  const parts = () => [...byId("answer").querySelectorAll("[id]")];
  const before = new Map(parts().map((node) => [node.id, [node.open, node.scrollTop]]));
  byId("answer").innerHTML = content.answer; // escaped by its template
  for (const node of parts().filter(({ id }) => before.has(id))) {
    [node.open, node.scrollTop] = before.get(node.id);
  }
}

async function poll() {
  let trouble = "";
  try {
    const response = document.hidden ? null : await fetch(`content?after=${content.version}`);
    if (response?.status === 200) {
      const previous = content.answer;
      content = await response.json();
      if (content.answer !== previous) showAnswer();
      showSections();
      showTable();
    } else if (response && !response.ok) {
      trouble = await response.text();
    }
  } catch (error) {
    trouble = error instanceof TypeError ? "the dashboard has stopped" : String(error);
  }
  Object.assign(byId("live"), { textContent: trouble || "live", className: trouble && "stale" });
  setTimeout(poll, POLL_MILLISECONDS);
}

byId("filter").oninput = () => turnTo(0);
byId("previous").onclick = () => turnTo(view.page - 1);
byId("next").onclick = () => turnTo(view.page + 1);
addEventListener("beforeprint", () => document.querySelectorAll(".plot").forEach(draw));
showSections();
showTable();
if (byId("live")) setTimeout(poll, POLL_MILLISECONDS);
