// The top of the dominator tree, which unfolds an object at a time.
/* global element, rowsOf, sizeText, percentText, counted, breakable, caption */
/* exported dominatorSection */
"use strict";

function dominatorLine(tag, row, live) {
  const root = row.parent === null && !row.rest ? `held by ${row.root || "several roots"}` : "";
  const name = row.rest ? counted(row.rest, "smaller object") : row.type;
  const figure = (text, className) => element("span", { className: `figure ${className}` }, text);
  return element(
    tag,
    { className: "branch" },
    element(
      "span",
      { className: row.rest ? "name faint" : "name" },
      breakable(name),
      element("span", { className: "faint beside" }, breakable(root))
    ),
    figure(row.address || "", "address code faint"),
    figure(counted(row.count, "object"), "objects faint"),
    figure(sizeText(row.retained), "retained"),
    figure(percentText(row.retained, live), "share faint")
  );
}

function dominatorSection({ rows }) {
  const [heap] = rowsOf("heap");
  const children = rows.map(() => []);
  const top = [];
  rows.forEach((row, index) => (row.parent === null ? top : children[row.parent]).push(index));
  const live = heap ? heap.live : top.reduce((sum, index) => sum + rows[index].retained, 0);
  const branch = (index) => {
    if (children[index].length === 0) {
      return dominatorLine("div", rows[index], live);
    }
    const fold = element("details", {}, dominatorLine("summary", rows[index], live));
    // Thousands of lines are made only as they are asked for.
    const fill = () => fold.append(element("div", { className: "beneath" }, ...children[index].map(branch)));
    fold.firstChild.addEventListener("click", fill, { once: true });
    return fold;
  };
  const text =
    "Beneath each object is what would be freed with it. " +
    "Only large objects unfold; `dominators ADDRESS` goes on from any.";
  return element("div", {}, caption(text), ...top.map(branch));
}
