// The timeline of collections.
/* global element, sizeText, legend, Table, factSection */
/* exported timelineSection, shape, ticks, timeText */
"use strict";

const REASON_HUES = [212, 130, 22, 300, 45, 180, 340, 260];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

const CHART = { width: 1300, height: 190, left: 80, right: 30, top: 10, bottom: 24, steps: 5 };
const BAR_WIDTH = 4;

// Round values from 0 to `most` or just beyond. With `unit`, they are round in that.
function ticks(most, steps, unit = 1) {
  const least = most / unit / steps;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = unit * power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

function timeText(microseconds) {
  const [divisor, unit] = microseconds >= 1e6 ? [1e6, "s"] : [1e3, "ms"];
  return `${Number((microseconds / divisor).toPrecision(3))} ${unit}`;
}

// Gives the chart, and the functions that place a second and a value on it.
function axes(seconds, values, valueText) {
  const { width, height, left, right, top, bottom, steps } = CHART;
  const x = (second) => left + ((width - left - right) * second) / seconds;
  const y = (value) => height - bottom - ((height - top - bottom) * value) / values[values.length - 1];
  const chart = shape("svg", { viewBox: `0 0 ${width} ${height}` });
  for (const value of values) {
    chart.append(
      shape("line", { x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, valueText(value))
    );
  }
  for (const second of ticks(seconds, 2 * steps).filter((each) => each <= seconds)) {
    const label = `${Number(second.toPrecision(6))} s`;
    chart.append(shape("text", { x: x(second), y: height - 6, "text-anchor": "middle" }, label));
  }
  return { chart, x, y };
}

function timelineFacts(rows) {
  const pauses = rows.map((row) => row.pause_us).filter((pause) => pause !== null);
  const isComplete = pauses.length === rows.length;
  const facts = {
    first: `${rows[0].time.slice(0, 19).replace("T", " ")} UTC`,
    collections: rows.filter((row) => row.kind !== "safepoint").length.toLocaleString("en"),
    paused_in_all: isComplete ? timeText(pauses.reduce((total, pause) => total + pause)) : null,
    longest_pause: isComplete ? timeText(pauses.reduce((most, pause) => Math.max(most, pause))) : null,
  };
  return factSection({ columns: Object.keys(facts).map((name) => ({ name })), rows: [facts] });
}

function clockOf(row) {
  return row.time.slice(11, 23);
}

function describeCollection(row) {
  const pause = row.pause_us === null ? null : timeText(row.pause_us);
  return [clockOf(row), row.generation, pause, row.explanation || row.reason, row.function].filter(Boolean).join(", ");
}

// The pointer or the arrows choose a bar, and a click or Enter goes to its row.
function makeBarsReadable(chart, bars, rows, status, table) {
  let chosen = 0;
  const choose = (index) => {
    bars[chosen].classList.remove("chosen");
    chosen = Math.max(0, Math.min(index, bars.length - 1));
    bars[chosen].classList.add("chosen");
    status.textContent = describeCollection(rows[chosen]);
  };
  // A bar may be two pixels tall, so the nearest one is meant.
  const nearest = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const x = ((clientX - left) * CHART.width) / width;
    const distance = (i) => Math.abs(bars[i].x.baseVal.value + BAR_WIDTH / 2 - x);
    return bars.reduce((best, _, i) => (distance(i) < distance(best) ? i : best), 0);
  };
  const pointAt = (event) => choose(bars.includes(event.target) ? bars.indexOf(event.target) : nearest(event));
  const keys = {
    ArrowLeft: () => choose(chosen - 1),
    ArrowRight: () => choose(chosen + 1),
    Home: () => choose(0),
    End: () => choose(bars.length),
    Enter: () => table.reveal(rows[chosen]),
  };
  chart.setAttribute("tabindex", 0);
  chart.setAttribute("role", "application");
  chart.setAttribute("aria-label", "Pauses. The arrows choose one, and Enter goes to its row.");
  chart.classList.add("bars");
  chart.addEventListener("focus", () => choose(chosen));
  chart.onmousemove = pointAt;
  chart.onclick = (event) => {
    pointAt(event);
    table.reveal(rows[chosen]);
  };
  chart.onkeydown = (event) => {
    if (keys[event.key] && !event.altKey) {
      event.preventDefault();
      keys[event.key]();
    }
  };
}

function timelineSection(data) {
  const rows = [...data.rows].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const secondOf = (row) => (Date.parse(row.time) - Date.parse(rows[0].time)) / 1000;
  const most = (key) => rows.reduce((largest, row) => Math.max(largest, row[key]), 1);
  const seconds = secondOf(rows[rows.length - 1]) || 1;
  const reasons = [...new Set(rows.map((row) => row.reason))];
  const fill = (reason) => `hsl(${REASON_HUES[reasons.indexOf(reason) % REASON_HUES.length]}, 65%, 52%)`;

  const largest = Math.max(most("before"), most("after"));
  const unit = 1024 ** Math.floor(Math.log2(largest) / 10);
  const heap = axes(seconds, ticks(largest, CHART.steps, unit), sizeText);
  const points = rows
    .filter((row) => row.before !== null && row.after !== null)
    .flatMap((row) => [row.before, row.after].map((size) => `${heap.x(secondOf(row))},${heap.y(size)}`));
  heap.chart.append(shape("polyline", { points: points.join(" ") }));

  const pauses = axes(seconds, ticks(most("pause_us"), CHART.steps), timeText);
  const bars = rows.map((row) => {
    const x = pauses.x(secondOf(row)) - BAR_WIDTH / 2;
    const y = Math.min(pauses.y(row.pause_us), pauses.y(0) - 2);
    return pauses.chart.appendChild(
      shape("rect", { x, y, width: BAR_WIDTH, height: pauses.y(0) - y, fill: fill(row.reason) })
    );
  });
  const table = new Table({ columns: [{ name: "time", title: "time (UTC)", draw: clockOf }, ...data.columns], rows });
  const status = element("div", { className: "status code", role: "status" }, "Point at a pause, or use the arrows.");
  makeBarsReadable(pauses.chart, bars, rows, status, table);
  const key = legend(reasons.map((reason) => [reason || "unknown", () => fill(reason)]));
  return element(
    "div",
    {},
    timelineFacts(rows),
    // Polling a JVM gives no sizes.
    ...(points.length ? [element("h3", {}, "The heap's size"), heap.chart] : []),
    element("div", { className: "tools" }, element("h3", {}, "Pauses"), key),
    pauses.chart,
    status,
    table.element
  );
}
