// The first screen of a report: the findings, the heap against its limit, and the top holder.
/* global element, rowsOf, sizeText, percentText, counted, breakable, linkTo, caption, legend */
/* global prose, suspectLink, shownSections, spanLink */
/* exported findingSection, heapSection */
"use strict";

const FIRST_FINDINGS = 5;
const FIRST_OF_A_KIND = 2;

const RELATED_SECTIONS = {
  crash: "crash",
  out_of_memory: "crash",
  deadlock: "locks",
  abandoned_lock: "locks",
  contention: "locks",
  stuck_safepoint: "locks",
  starvation: "thread-pools",
  blocked_finalizer: "threads",
  thread_leak: "threads",
  fragmentation: "generations",
};

function sectionLink(id) {
  const section = shownSections.find((each) => each.id === id);
  return section ? linkTo(id, `See: ${section.title}`) : null;
}

function nameOfFinding(row) {
  return row.finding.replace(/_/g, " ");
}

function findingCard(row) {
  const evidence = row.evidence && row.evidence.length ? element("pre", {}, row.evidence.join("\n")) : null;
  const links = element(
    "div",
    { className: "links" },
    element("span", { className: "verdict" }, `${row.severity}: ${nameOfFinding(row)}`),
    row.next ? element("span", { className: "faint" }, "Next: ", element("code", {}, row.next)) : null,
    suspectLink(row.holder, "See: its path"),
    row.time ? spanLink(row) : sectionLink(RELATED_SECTIONS[row.finding])
  );
  return element(
    "div",
    { className: `card finding ${row.severity}` },
    links,
    element("p", {}, prose(row.summary)),
    evidence && element("details", {}, element("summary", { className: "faint" }, "Evidence"), evidence)
  );
}

// Ten deadlocks must not keep a leak off the first screen, so only a few of each kind are unfolded.
function findingSection({ rows, note }) {
  const ofKind = (list, name) => list.filter((row) => nameOfFinding(row) === name);
  const isEarly = (row) => ofKind(rows, nameOfFinding(row)).indexOf(row) < FIRST_OF_A_KIND;
  const first = (rows.length > FIRST_FINDINGS ? rows.filter(isEarly) : rows).slice(0, FIRST_FINDINGS);
  const rest = rows.filter((row) => !first.includes(row));
  const tally = [...new Set(rest.map(nameOfFinding))].map((name) => `${name} (${ofKind(rest, name).length})`);
  const title = element("summary", {}, `${counted(rest.length, "more finding")}: ${tally.join(", ")}`);
  return element(
    "div",
    {},
    ...first.map(findingCard),
    rest.length ? element("details", { className: "rest" }, title, ...rest.map(findingCard)) : null,
    element("p", { className: rows.length ? "faint examined" : "card examined" }, prose(note))
  );
}

function topHolder() {
  const [top] = rowsOf("leaks");
  return top === undefined ? null : element(
    "div",
    { className: "card top-holder" },
    element("h3", {}, "The top holder"),
    element("p", {}, suspectLink(top.holder, breakable(top.holder))),
    element("p", {}, element("b", {}, sizeText(top.retained)), `, ${top.share.toFixed(1)}% of the live heap`),
    caption(breakable(`${top.count.toLocaleString("en")} × ${top.type}`))
  );
}

function heapSection({ rows: [heap] }) {
  const parts = [["live", heap.live], ["garbage", heap.garbage], ["holes", heap.free]].filter(([, bytes]) => bytes);
  const whole = Math.max(heap.memory_limit, heap.live + heap.garbage + heap.free);
  const blocks = parts.map(([name, bytes]) => {
    const block = element("div");
    block.style.width = `${(100 * bytes) / whole}%`;
    block.style.background = `var(--${name})`;
    return block;
  });
  const limit = heap.memory_limit
    ? ` of ${sizeText(heap.memory_limit)} (${percentText(heap.live, heap.memory_limit)})`
    : "; the limit is unknown";
  const gauge = element(
    "div",
    { className: "card" },
    element("p", { className: "usage" }, element("b", {}, `${sizeText(heap.live)} live`), limit),
    element("div", { className: "gauge" }, ...blocks),
    legend(parts.map(([name, bytes]) => [`${name} ${sizeText(bytes)}`, () => `var(--${name})`])),
    heap.limited_by && caption(`Limited by: ${heap.limited_by}`)
  );
  return element("div", {}, gauge, topHolder());
}
