// The map of the generations, and the timeline of collections.
/* global element, sizeText, counted, colour, legend, tableSection, factSection */
/* exported regionSection, timelineSection */
"use strict";

const HUES = [212, 130, 22, 300, 45, 180, 340, 260];

function hueOf(names, name) {
  return HUES[names.indexOf(name) % HUES.length];
}

function regionSection({ rows }) {
  const names = [...new Set(rows.map((row) => row.generation))].sort();
  const sum = (regions, key) => regions.reduce((total, region) => total + region[key], 0);
  const byName = names.map((name) => rows.filter((row) => row.generation === name));
  const widest = Math.max(1, ...byName.map((regions) => sum(regions, "committed")));
  const lines = byName.map((regions, i) => {
    const bar = element("div", { className: "regions" });
    // Thousands of regions would be thinner than their borders.
    const whole = { address: "all", size: sum(regions, "size"), committed: sum(regions, "committed") };
    for (const { address, size, committed } of regions.length > 300 ? [whole] : regions) {
      const block = element("div", { className: "region", title: `${address}: ${sizeText(size)}` });
      const used = (100 * size) / (committed || 1);
      block.style.width = `${(100 * committed) / widest}%`;
      block.style.background = `linear-gradient(90deg, ${colour(HUES[i % HUES.length], 70)} ${used}%, var(--line) 0)`;
      bar.append(block);
    }
    const text = `${sizeText(whole.size)} of ${sizeText(whole.committed)}, in ${counted(regions.length, "region")}`;
    return element("div", { className: "generation" }, names[i], bar, element("span", { className: "faint" }, text));
  });
  return element("div", {}, ...lines);
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

const CHART = { width: 1300, height: 190, left: 80, right: 30, top: 10, bottom: 24, steps: 5 };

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

function timelineSection(data) {
  const rows = [...data.rows].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  const secondOf = (row) => (Date.parse(row.time) - Date.parse(rows[0].time)) / 1000;
  const most = (key) => rows.reduce((largest, row) => Math.max(largest, row[key]), 1);
  const seconds = secondOf(rows[rows.length - 1]) || 1;
  const reasons = [...new Set(rows.map((row) => row.reason))];
  const fill = (reason) => `hsl(${hueOf(reasons, reason)}, 65%, 52%)`;

  const largest = Math.max(most("before"), most("after"));
  const unit = 1024 ** Math.floor(Math.log2(largest) / 10);
  const heap = axes(seconds, ticks(largest, CHART.steps, unit), sizeText);
  const points = rows
    .filter((row) => row.before !== null && row.after !== null)
    .flatMap((row) => [row.before, row.after].map((size) => `${heap.x(secondOf(row))},${heap.y(size)}`));
  heap.chart.append(shape("polyline", { points: points.join(" ") }));

  const pauses = axes(seconds, ticks(most("pause_us"), CHART.steps), timeText);
  for (const row of rows) {
    const top = Math.min(pauses.y(row.pause_us), pauses.y(0) - 2);
    const box = { x: pauses.x(secondOf(row)) - 2, y: top, width: 4, height: pauses.y(0) - top, fill: fill(row.reason) };
    const pause = row.pause_us === null ? null : timeText(row.pause_us);
    const hint = [row.generation, pause, row.explanation || row.reason, row.function].filter(Boolean).join("\n");
    pauses.chart.append(shape("rect", box, shape("title", {}, hint)));
  }
  const key = legend(reasons.map((reason) => [reason || "unknown", fill(reason)]));
  return element(
    "div",
    {},
    timelineFacts(rows),
    // Polling a JVM gives no sizes.
    ...(points.length ? [element("h3", {}, "The heap's size"), heap.chart] : []),
    element("div", { className: "tools" }, element("h3", {}, "Pauses"), key),
    pauses.chart,
    tableSection(data)
  );
}
