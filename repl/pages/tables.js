// Rows as tables, records and cards.
/* global element, counted, cellText */
/* exported tableSection, recordSection, factSection, leakSection, stackSection */
"use strict";

const FIRST_ROWS = 20;
const NAMED_THREADS = 12;

function columnsInUse({ columns, rows }) {
  return columns.filter(({ name }) => rows.some((row) => row[name] !== null));
}

function compareCells(a, b) {
  if (a === null || b === null) {
    return (a !== null) - (b !== null);
  }
  return (a > b) - (a < b);
}

function tableSection(data) {
  const columns = columnsInUse(data);
  const classOf = ({ name }) => (data.rows.some((row) => typeof row[name] === "number") ? "number" : "");
  const classes = columns.map(classOf);
  const body = element("tbody");
  const filter = element("input", { type: "search", placeholder: "Filter" });
  const more = element("button");
  let limit = FIRST_ROWS;
  const show = () => {
    const wanted = filter.value.toLowerCase();
    const rows = data.rows.filter((row) =>
      columns.some(({ name }) => String(row[name]).toLowerCase().includes(wanted))
    );
    const cells = (row) =>
      columns.map((column, i) => element("td", { className: classes[i] }, cellText(column, row[column.name])));
    body.replaceChildren(...rows.slice(0, limit).map((row) => element("tr", {}, ...cells(row))));
    more.hidden = rows.length <= limit;
    more.textContent = `Show more of the ${counted(rows.length, "row")}`;
  };
  const heads = columns.map(({ name }, i) => element("th", { className: classes[i] }, name));
  heads.forEach((head, i) => {
    head.onclick = () => {
      const order = head.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : classes[i] === "number";
      const { name } = columns[i];
      heads.forEach((each) => each.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", descends ? "descending" : "ascending");
      data.rows.sort((a, b) => (descends ? -1 : 1) * compareCells(a[name], b[name]));
      show();
    };
  });
  filter.oninput = show;
  more.onclick = () => {
    limit *= 5;
    show();
  };
  show();
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  const tools = data.rows.length > FIRST_ROWS ? element("div", { className: "tools" }, filter, more) : null;
  return element("div", {}, tools, table);
}

function pairsOf(columns, row) {
  return columns
    .filter(({ name }) => row[name] !== null)
    .map((column) => [
      element("dt", {}, column.name.replace(/_/g, " ")),
      element("dd", { className: Array.isArray(row[column.name]) ? "code" : "" }, cellText(column, row[column.name])),
    ]);
}

function recordSection({ columns, rows }) {
  const cards = rows.map((row) => element("dl", { className: "card" }, ...pairsOf(columns, row).flat()));
  return element("div", {}, ...cards);
}

function factSection({ columns, rows }) {
  const facts = pairsOf(columns, rows[0]).map((pair) => element("div", {}, ...pair));
  return element("dl", { className: "card facts" }, ...facts);
}

function leakSection({ rows }) {
  const cards = rows.map(({ summary, steps }) =>
    element(
      "div",
      { className: "card" },
      element("h3", {}, summary[0].replace(/:$/, "")),
      element("pre", {}, summary.slice(1).join("\n")),
      element("pre", { className: "faint" }, steps.join("\n"))
    )
  );
  return element("div", {}, ...cards);
}

function functionOf({ function: name, module, module_offset: offset, address }) {
  return name || (offset === null ? address : `${module}+0x${offset.toString(16)}`);
}

function stackCard(frames, open) {
  const lines = frames.map((frame) => {
    const place = frame.file ? `${frame.file.split("/").pop()}:${frame.line}` : frame.module || "";
    const name = element("span", { className: frame.managed ? "" : "faint" }, functionOf(frame));
    return element("span", {}, name, element("span", { className: "faint" }, `  ${place}\n`));
  });
  const { count, threads, virtual, thread_names: names } = frames[0];
  const label = (id, i) => (names && names[i] ? `${id} "${names[i]}"` : id);
  const named = threads.split(" ", NAMED_THREADS).map(label).join(", ") + (count > NAMED_THREADS ? ", …" : "");
  const title = element("summary", {}, `${counted(count, virtual ? "virtual thread" : "thread")}: ${named}`);
  return element("details", { className: "card", open }, title, element("pre", {}, ...lines));
}

// A runtime has many threads of its own, which come last, and folded.
function stackSection({ rows }) {
  const groups = new Map();
  for (const row of rows) {
    const key = `${row.virtual} ${row.thread}`;
    if (!groups.has(key)) {
      groups.set(key, []);
    }
    groups.get(key).push(row);
  }
  const isManaged = (frames) => frames.some((frame) => frame.managed);
  const managed = [...groups.values()].filter(isManaged);
  const native = [...groups.values()].filter((frames) => !isManaged(frames));
  return element(
    "div",
    {},
    ...managed.map((frames) => stackCard(frames, true)),
    ...native.map((frames) => stackCard(frames, managed.length === 0))
  );
}
