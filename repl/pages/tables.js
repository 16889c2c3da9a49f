// A table that sorts, filters, and shows its first rows until it is asked for more.
/* global element, counted, cellText, breakable, searchText, caption */
/* exported Table, tableSection, typeSection */
"use strict";

const FIRST_ROWS = 20;

function compareCells(a, b) {
  if (a === null || b === null) {
    return (a !== null) - (b !== null);
  }
  return (a > b) - (a < b);
}

// A column may have a `title`, and a function `draw` that makes its cell from the row.
class Table {
  constructor({ columns, rows }) {
    this.rows = [...rows];
    this.columns = columns
      .filter(({ name }) => rows.some((row) => row[name] !== null))
      .map((column) => ({ ...column, isNumber: rows.some((row) => typeof row[column.name] === "number") }));
    this.limit = FIRST_ROWS;
    this.body = element("tbody");
    this.heads = this.columns.map((column, i) => {
      const button = element("button", {}, column.title || column.name.replace(/_/g, " "));
      return element("th", { className: column.isNumber ? "number" : "", onclick: () => this.sort(i) }, button);
    });
    this.filter = element("input", { type: "search", placeholder: "Filter", oninput: () => this.show() });
    this.found = element("span", { className: "found faint", role: "status" });
    this.more = element("button", { className: "more", onclick: () => this.showMore() }, "Show more");
    const tools = element("div", { className: "tools sticky" }, this.filter, this.more, this.found);
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...this.heads)), this.body);
    const scroller = element("div", { className: "scroller" }, table);
    this.element = element("div", {}, rows.length > FIRST_ROWS ? tools : null, scroller);
    this.show();
  }

  // Lines, such as a stack, unfold beneath their row, where they have the table's whole width.
  foldedLines(lines) {
    const cell = element("td", { colSpan: this.columns.length }, element("pre", {}, lines.join("\n")));
    const beneath = element("tr", { className: "unfolded" }, cell);
    const button = element("button", { className: "fold", ariaExpanded: "false" }, counted(lines.length, "line"));
    button.onclick = () => {
      button.ariaExpanded = String(!beneath.isConnected);
      if (beneath.isConnected) {
        beneath.remove();
      } else {
        button.closest("tr").after(beneath);
      }
    };
    return button;
  }

  cell(column, row) {
    const value = row[column.name];
    const content = column.draw
      ? column.draw(row)
      : Array.isArray(value) ? this.foldedLines(value) : breakable(cellText(column, value));
    return element("td", { className: column.isNumber ? "number" : "" }, content);
  }

  show() {
    const wanted = searchText(this.filter);
    const textOf = (column, row) =>
      column.draw ? this.cell(column, row).textContent : cellText(column, row[column.name]);
    const matches = (row) => this.columns.some((column) => textOf(column, row).toLowerCase().includes(wanted));
    const rows = wanted ? this.rows.filter(matches) : this.rows;
    const lineOf = (row) => element("tr", {}, ...this.columns.map((column) => this.cell(column, row)));
    this.shown = new Map(rows.slice(0, this.limit).map((row) => [row, lineOf(row)]));
    this.body.replaceChildren();
    this.shown.forEach((line) => this.body.append(line));
    this.more.hidden = rows.length <= this.limit;
    const first = this.more.hidden ? "" : `${this.limit.toLocaleString("en")} of `;
    this.found.textContent = rows.length ? first + counted(rows.length, "row") : "No match";
  }

  showMore() {
    this.limit *= 5;
    this.show();
  }

  sort(index) {
    const { name, isNumber } = this.columns[index];
    const order = this.heads[index].getAttribute("aria-sort");
    const descends = order ? order === "ascending" : isNumber;
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[index].setAttribute("aria-sort", descends ? "descending" : "ascending");
    this.rows.sort((a, b) => (descends ? -1 : 1) * compareCells(a[name], b[name]));
    this.show();
  }

  // The row is shown and focused, even if the filter or the limit had left it out.
  reveal(row) {
    this.filter.value = "";
    this.limit = Math.max(this.limit, this.rows.indexOf(row) + 1);
    this.show();
    const line = Object.assign(this.shown.get(row), { className: "chosen", tabIndex: -1 });
    line.focus({ preventScroll: true });
    line.scrollIntoView({ block: "nearest" });
  }
}

function tableSection(data) {
  return new Table(data).element;
}

function typeSection({ columns, rows }) {
  const titles = { count: "count with garbage", bytes: "bytes with garbage" };
  const table = new Table({ columns: columns.map((column) => ({ ...column, title: titles[column.name] })), rows });
  const live = table.columns.findIndex(({ name }) => name === "live_bytes");
  if (live >= 0) {
    table.sort(live);
  }
  const text =
    "Live objects can be reached from a root, and garbage awaits the collector. " +
    "A type's retained bytes would be freed with its instances, so those of several types overlap.";
  return element("div", {}, caption(text), table.element);
}
