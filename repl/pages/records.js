// Rows as lists of names and values.
/* global element, cellText */
/* exported crashSection, factSection */
"use strict";

function pairsOf(columns, row) {
  return columns
    .filter(({ name }) => row[name] !== null)
    .map((column) => [
      element("dt", {}, column.name.replace(/_/g, " ")),
      element("dd", { className: Array.isArray(row[column.name]) ? "code" : "" }, cellText(column, row[column.name])),
    ]);
}

// The runtime's own word for the memory that ran out is public, and stands for a message that is left out.
function crashSection({ columns, rows }) {
  const cards = rows.map((row) => {
    const isLeftOut = row.exhausted && !String(row.message).includes(row.exhausted);
    const pairs = pairsOf(columns, { ...row, message: isLeftOut ? row.exhausted : row.message });
    return element("dl", { className: "card" }, ...pairs.flat());
  });
  return element("div", {}, ...cards);
}

function factSection({ columns, rows }) {
  const facts = pairsOf(columns, rows[0]).map((pair) => element("div", {}, ...pair));
  return element("dl", { className: "card facts" }, ...facts);
}
