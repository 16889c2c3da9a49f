// Stacks, locks and chains of tasks, and links to a thread's stack.
/* global element, rowsOf, counted, breakable, linkTo, caption, Table */
/* exported threadLink, stackSection, lockSection, taskSection */
"use strict";

const NAMED_IN_A_TITLE = 3;
const NAMED_IN_A_CELL = 4;
const NAMED_IN_A_CARD = 500;

function groupRows(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) {
      groups.set(keyOf(row), []);
    }
    groups.get(keyOf(row)).push(row);
  }
  return [...groups.values()];
}

function stackId({ virtual, thread }) {
  return `${virtual ? "virtual-thread" : "thread"}-${thread}`;
}

// A stack's first row lists the threads that have it.
function threadsOf(first) {
  return first.threads.split(" ").map((id, i) => {
    const name = first.thread_names && first.thread_names[i];
    return { id, label: name ? `${id} "${name}"` : id, virtual: first.virtual, stack: stackId(first) };
  });
}

const stacks = groupRows(rowsOf("stacks"), stackId);
const threadsById = new Map(
  groupRows(stacks.flatMap(([first]) => threadsOf(first)), ({ id }) => id).map((same) => [same[0].id, same])
);

// A virtual thread can have the id of a platform thread. If `virtual` does not tell them apart, there is no link.
function threadLink(id, virtual = null) {
  const found = (threadsById.get(String(id)) || []).filter((each) => virtual === null || each.virtual === virtual);
  if (found.length !== 1) {
    return String(id);
  }
  return linkTo(found[0].stack, `${found[0].virtual ? "virtual " : ""}${found[0].label}`);
}

function listed(items, most, draw) {
  const first = items.slice(0, most).flatMap((item, i) => (i ? [", ", draw(item)] : [draw(item)]));
  const rest = items.length > most ? ` and ${(items.length - most).toLocaleString("en")} more` : null;
  return element("span", {}, ...first, rest);
}

function functionOf({ function: name, module, module_offset: offset, address }) {
  return name || (offset === null ? address : `${module}+0x${offset.toString(16)}`);
}

function frameLine(frame) {
  const place = frame.file ? `${frame.file.split("/").pop()}:${frame.line}` : frame.module || "";
  const className = frame.innermost_own ? "own" : frame.managed ? "" : "faint";
  const name = element("span", { className }, functionOf(frame));
  return element("span", {}, name, element("span", { className: "faint" }, `  ${place}\n`));
}

function foldedCard(title, ...content) {
  return element("details", { className: "card thin" }, title, ...content);
}

function stackCard(frames) {
  const [first] = frames;
  const threads = threadsOf(first);
  const labels = (most) => listed(threads, most, ({ label }) => label);
  const shown = frames.find((frame) => frame.innermost_own) || frames.find((frame) => frame.managed) || first;
  const title = element(
    "summary",
    { id: stackId(first) },
    element("b", {}, counted(first.count, first.virtual ? "virtual thread" : "thread")),
    " in ",
    element("span", { className: shown.innermost_own ? "code own" : "code" }, functionOf(shown)),
    element("span", { className: "faint beside" }, labels(NAMED_IN_A_TITLE))
  );
  const list = element("details", { className: "faint" }, element("summary", {}, "Threads"), labels(NAMED_IN_A_CARD));
  const stack = element("pre", {}, ...frames.map(frameLine));
  return foldedCard(title, threads.length > NAMED_IN_A_TITLE ? list : null, stack);
}

function unfoldable(text, cards) {
  const toggle = element("button", { className: "unfold" }, "Unfold all");
  toggle.onclick = () => {
    const open = toggle.textContent === "Unfold all";
    cards.forEach((card) => (card.open = open));
    toggle.textContent = open ? "Fold all" : "Unfold all";
  };
  cards[0].open = true;
  return element("div", {}, element("div", { className: "tools sticky" }, toggle, caption(text)), ...cards);
}

// Threads in the program's own code come first, and the runtime's own threads last.
function stackSection() {
  const rank = (frames) => frames.some((frame) => frame.innermost_own) * 2 + frames.some((frame) => frame.managed);
  const cards = [...stacks].sort((a, b) => rank(b) - rank(a)).map(stackCard);
  return unfoldable("Threads with equal stacks are merged. The innermost frame of the program's own is bold.", cards);
}

function threadLinks(ids) {
  return listed(ids ? ids.split(" ") : [], NAMED_IN_A_CELL, (id) => threadLink(id));
}

function lockHolder(row) {
  const ended = row.abandoned ? "a thread that has ended" : "";
  const holder = row.thread === null ? ended : threadLink(row.thread, row.virtual);
  if (!row.readers) {
    return element("span", {}, holder);
  }
  // The readers of a safepoint are the threads that hold it up.
  const words = row.kind === "safepoint" ? [] : [holder, holder ? "; read by " : "read by "];
  return element("span", {}, ...words, threadLinks(row.readers));
}

function lockSection({ rows }) {
  const columns = [
    { name: "lock" },
    { name: "kind" },
    { name: "deadlock" },
    { name: "holder", draw: lockHolder },
    { name: "waiting", count: true },
    { name: "async_waiting", count: true },
    { name: "waiters", draw: (row) => threadLinks(row.waiters) },
    { name: "function", title: "waiting in" },
  ];
  const locks = rows.map((row) => ({ ...row, lock: row.name || row.type, holder: lockHolder(row).textContent }));
  return new Table({ columns, rows: locks }).element;
}

function taskCard(tasks) {
  const [{ count, idle }] = tasks;
  const shown = tasks.find((task) => task.async) || tasks[0];
  const title = element(
    "summary",
    {},
    element("b", {}, counted(count, "chain")),
    " in ",
    element("span", { className: "code" }, breakable(shown.function || shown.type)),
    element("span", { className: "faint beside" }, idle ? "libraries only" : "")
  );
  const lines = tasks.map((task) => {
    const place = task.await === null ? "" : task.await < 0 ? "  running" : `  await ${task.await}`;
    return element("span", { className: task.async ? "" : "faint" }, `${task.function || task.type}${place}\n`);
  });
  return foldedCard(title, element("pre", {}, ...lines));
}

function taskSection({ rows }) {
  const text = "A chain of pending tasks reads like a stack: what is awaited comes first. Equal chains are merged.";
  return unfoldable(text, groupRows(rows, (row) => row.chain).map(taskCard));
}
