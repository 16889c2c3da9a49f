// Leak suspects, each of which opens into its path from a root.
/* global page, element, rowsOf, sizeText, breakable, prose, linkTo, caption, threadLink */
/* exported suspectLink, leakSection */
"use strict";

// The result is null if no suspect has that holder.
function suspectLink(holder, text) {
  const index = rowsOf("leaks").findIndex((row) => row.holder === holder);
  return index < 0 ? null : linkTo(`suspect-${index}`, text);
}

// A step reads "FIELD: TYPE", and only its first half can have another colon and space in it.
function pathStep(step) {
  const end = step.includes(": ") ? step.lastIndexOf(": ") : step.length;
  return element("li", {}, step.slice(0, end), element("span", { className: "faint" }, step.slice(end)));
}

function graphLink(index) {
  const graph = page.sections.find((section) => section.kind === "flames");
  const node = graph ? graph.marks[index] : -1;
  const show = () => dispatchEvent(new CustomEvent("showframe", { detail: node }));
  return node >= 0 ? element("button", { className: "link", onclick: show }, "Show in the retained graph") : null;
}

function suspectCard(row, index) {
  const [, thread] = /\bthread (\d+)/.exec(row.root) || [];
  const title = element(
    "summary",
    { id: `suspect-${index}` },
    element("span", { className: "amount" }, element("b", {}, sizeText(row.retained))),
    element("span", { className: "amount faint" }, `${row.share.toFixed(1)}%`),
    element("b", {}, breakable(row.holder)),
    element("span", { className: "faint beside" }, breakable(`${row.count.toLocaleString("en")} × ${row.type}`))
  );
  const links = element(
    "div",
    { className: "links" },
    graphLink(index),
    thread ? element("span", {}, "Thread ", threadLink(thread, false)) : null,
    element("span", { className: "faint" }, "In coredig: ", element("code", {}, `path ${row.address}`))
  );
  return element(
    "details",
    { className: "card thin", open: index === 0 },
    title,
    element("p", {}, prose(row.summary.join(" "))),
    element("ol", { className: "path code" }, ...row.steps.map(pathStep)),
    links
  );
}

function leakSection({ rows }) {
  const text = "These places hold the largest shares of the live heap. One dump shows what is large, not what grows.";
  return element("div", {}, caption(text), ...rows.map(suspectCard));
}
