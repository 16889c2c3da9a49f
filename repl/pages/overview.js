// The first screen of a report: the findings, the heap against its limit, and the top holder.
/* global element, rowsOf, sizeText, percentText, counted, breakable, linkTo, caption, legend */
/* global prose, suspectLink, shownSections */
/* exported findingSection, heapSection */
"use strict";

const FIRST_FINDINGS = 5;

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
  return section ? linkTo(id, section.title) : null;
}

function findingCard(row) {
  const evidence = row.evidence && row.evidence.length ? element("pre", {}, row.evidence.join("\n")) : null;
  const links = element(
    "div",
    { className: "links" },
    row.next ? element("span", { className: "faint" }, "Next: ", element("code", {}, row.next)) : null,
    suspectLink(row.holder, "Its path"),
    sectionLink(RELATED_SECTIONS[row.finding])
  );
  return element(
    "div",
    { className: `card finding ${row.severity}` },
    element("div", { className: "verdict" }, `${row.severity}: ${row.finding.replace(/_/g, " ")}`),
    element("p", {}, prose(row.summary)),
    evidence && element("details", {}, element("summary", { className: "faint" }, "Evidence"), evidence),
    links
  );
}

function findingSection({ rows, note }) {
  const cards = rows.map(findingCard);
  const rest = cards.slice(FIRST_FINDINGS);
  const severities = rows.slice(FIRST_FINDINGS).map((row) => row.severity);
  const tally = [...new Set(severities)].map((name) => `${name} ${severities.filter((each) => each === name).length}`);
  const title = element("summary", {}, `${counted(rest.length, "more finding")} (${tally.join(", ")})`);
  return element(
    "div",
    {},
    ...cards.slice(0, FIRST_FINDINGS),
    rest.length ? element("details", { className: "rest" }, title, ...rest) : null,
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
