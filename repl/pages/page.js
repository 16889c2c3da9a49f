// Builds the page from its data. The files of this folder are joined into one script, with this last.
/* global element, flameSection, tableSection, recordSection, factSection, leakSection, stackSection */
/* global regionSection, timelineSection */
"use strict";

const SECTIONS = {
  note: ({ text }) => element("p", { className: "faint" }, text),
  partial: ({ text }) => element("p", { className: "warning" }, `This is partial: ${text}`),
  flames: flameSection,
  table: tableSection,
  records: recordSection,
  facts: factSection,
  leaks: leakSection,
  stacks: stackSection,
  regions: regionSection,
  timeline: timelineSection,
};

const page = JSON.parse(document.getElementById("data").textContent);
const contents = element("nav");
document.title = page.title;
document.body.append(element("h1", {}, page.title), element("p", { className: "faint" }, page.origin), contents);
page.sections.forEach((data, number) => {
  const id = `section-${number}`;
  const isEmpty = data.rows && data.rows.length === 0;
  const body = isEmpty ? SECTIONS.note({ text: "None." }) : SECTIONS[data.kind](data);
  const heading = data.title ? element("h2", {}, data.title) : null;
  document.body.append(element("section", { id, className: `of-${data.kind}` }, heading, body));
  if (heading && page.sections.length > 3) {
    contents.append(element("a", { href: `#${id}` }, data.title));
  }
});
