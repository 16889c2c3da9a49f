// Builds the page from its data. The files of this folder are joined into one script, with this last.
/* global page, element, caption, linkTo, flameSection, tableSection, typeSection, crashSection, factSection */
/* global findingSection, heapSection, leakSection, dominatorSection, stackSection, lockSection, taskSection */
/* global prose, regionSection, timelineSection, activitySection */
"use strict";

const SECTIONS = {
  note: ({ text }) => caption(text),
  findings: findingSection,
  heap: heapSection,
  crash: crashSection,
  leaks: leakSection,
  flames: flameSection,
  dominators: dominatorSection,
  types: typeSection,
  locks: lockSection,
  tasks: taskSection,
  stacks: stackSection,
  table: tableSection,
  regions: regionSection,
  facts: factSection,
  timeline: timelineSection,
  activity: activitySection,
};

// That there is no finding is itself worth saying.
function isEmpty({ kind, rows }) {
  return kind !== "findings" && rows !== undefined && rows.every(isBlank);
}

function isBlank(row) {
  return Object.entries(row).every(([name, value]) => name === "table" || value === null);
}

// A warning belongs to the section before it. An empty section stays only to carry one.
function sectionsToShow() {
  const all = [];
  for (const data of page.sections) {
    if (data.kind === "partial") {
      all[all.length - 1].warning = data.text;
    } else {
      all.push({ ...data, id: data.title.toLowerCase().replace(/ /g, "-") || `section-${all.length}` });
    }
  }
  return all.filter((data) => data.warning || !isEmpty(data) || all.length === 1);
}

function drawSection(data) {
  return element(
    "section",
    { id: data.id, className: `of-${data.kind}` },
    data.title ? element("h2", {}, data.title) : null,
    data.warning ? element("p", { className: "warning-note" }, prose(`This is partial: ${data.warning}`)) : null,
    isEmpty(data) ? caption("None were seen.") : SECTIONS[data.kind](data)
  );
}

const shownSections = sectionsToShow();
const drawn = shownSections.map(drawSection);
const contents = shownSections.filter(({ title }) => title).map(({ id, title }) => linkTo(id, title));
document.title = page.title;
document.body.append(element("header", {}, element("h1", {}, page.title), caption(page.origin)));
if (contents.length > 0) {
  document.documentElement.className = "has-contents";
  document.body.append(element("nav", {}, ...contents));
}
// The heap stands beside the findings, so that both are on the first screen.
if (shownSections.length > 1 && shownSections[1].kind === "heap") {
  document.body.append(element("div", { className: "overview" }, ...drawn.splice(0, 2)));
}
document.body.append(...drawn);
