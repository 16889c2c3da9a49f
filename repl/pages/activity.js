// A recording's activity: lanes on one axis of time, and a flame graph of the span that is selected in them.
/* global element, rowsOf, sizeText, caption, linkTo, shape, ticks, timeText, FlameControls */
/* exported activitySection, spanLink */
"use strict";

const LANES = { width: 1300, left: 150, right: 30, marks: 18, height: 50, gap: 14, axis: 14 };
const PROFILE_TITLES = { cpu: "CPU", lock: "Waits for locks", io: "Reads and writes", alloc: "Allocation" };
const PROFILE_OF_FINDING = {
  contention: "lock",
  slow_io: "io",
  leak: "alloc",
  long_pause: "alloc",
  collector_pressure: "alloc",
};
const CLOCK_STEPS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 500].concat(
  [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400].map((seconds) => 1000 * seconds)
);
const SPAN_KEYS = "Drag across the lanes to select a span. The arrows move it, or with Shift resize it.";

function spanLink(finding) {
  const link = linkTo("timeline", "See: its time");
  link.addEventListener("click", () => dispatchEvent(new CustomEvent("showspan", { detail: finding })));
  return link;
}

function clockText(milliseconds, isFine = true) {
  return new Date(milliseconds).toISOString().slice(11, isFine ? 23 : 19);
}

// A profile's weights come in threes: a slice, a node, and what that node had in that slice.
function eachWeight({ weights = [] }, visit) {
  for (let at = 0; at < weights.length; at += 3) {
    visit(weights[at], weights[at + 1], weights[at + 2]);
  }
}

function profileOfSpan(profile, first, last) {
  const sums = new Float64Array(profile.nodes.length / 4);
  eachWeight(profile, (slice, node, weight) => (sums[node] += slice >= first && slice <= last ? weight : 0));
  return { ...profile, nodes: profile.nodes.map((number, i) => (i % 4 === 2 ? Math.round(sums[i >> 2]) : number)) };
}

class Lanes {
  constructor(data) {
    this.data = data;
    this.count = data.cpu.length;
    this.top = LANES.marks + LANES.gap;
    this.chart = shape("svg", { class: "lanes", tabindex: 0, role: "application", "aria-label": SPAN_KEYS });
    const [locks, transfers] = ["lock", "io"].map((name) => this.threadsIn(name, 1));
    const hasCounter = data.cpu.some((value) => value !== null);
    const cpu = hasCounter ? data.cpu : this.threadsIn("cpu", 100 * this.profile("cpu").period_us);
    this.drawBars("CPU", "cpu", cpu, (percent) => `${percent}%`);
    this.drawHeap();
    this.drawBars("Pauses", "paused", data.pause_us, timeText);
    this.drawBars("In locks", "lock", locks, (threads) => `${threads} thr.`);
    this.drawBars("In I/O", "io", transfers, (threads) => `${threads} thr.`);
    this.drawClock();
    this.selection = shape("rect", { class: "selection", y: LANES.marks + 4, height: this.top - LANES.marks - 14 });
    this.chart.append(this.selection);
    this.chart.setAttribute("viewBox", `0 0 ${LANES.width} ${this.top + LANES.axis}`);
  }

  profile(name) {
    return this.data.profiles.find((each) => each.name === name);
  }

  // This gives the mean number of threads in each slice, from weights that stand for so many microseconds each.
  threadsIn(name, microseconds) {
    const profile = this.profile(name);
    const threads = Array(this.count).fill(profile.weights && microseconds ? 0 : null);
    if (microseconds) {
      eachWeight(profile, (slice, _, weight) => (threads[slice] += (weight * microseconds) / 1e3 / this.data.slice_ms));
    }
    return threads;
  }

  x(slice) {
    return LANES.left + ((LANES.width - LANES.left - LANES.right) * slice) / this.count;
  }

  timeOf(slice) {
    return this.data.start_ms + slice * this.data.slice_ms;
  }

  placeOf(milliseconds) {
    return (milliseconds - this.data.start_ms) / this.data.slice_ms;
  }

  clamp(place) {
    return Math.max(0, Math.min(Math.floor(place), this.count - 1));
  }

  sliceAt({ clientX }) {
    const { left, width } = this.chart.getBoundingClientRect();
    return this.clamp((((clientX - left) * LANES.width) / width - LANES.left) / (this.x(1) - this.x(0)));
  }

  // This draws the frame of the next lane, and gives the function that places a value in it.
  addLane(name, values, valueText, unitOf = () => 1) {
    const known = values.filter((value) => value !== null);
    const most = Math.max(0, ...known);
    const scale = most ? Number(ticks(most, 4, unitOf(most)).pop().toPrecision(12)) : 1;
    const [top, bottom] = [this.top, this.top + LANES.height];
    const label = most ? valueText(scale) : known.length ? "none" : "not recorded";
    this.top = bottom + LANES.gap;
    this.chart.append(
      shape("line", { x1: LANES.left, x2: this.x(this.count), y1: bottom, y2: bottom }),
      shape("text", { class: "name", x: 0, y: bottom - 18 }, name),
      shape("text", { x: LANES.left - 8, y: most ? top + 8 : bottom - 18, "text-anchor": "end" }, label)
    );
    return (value) => bottom - (LANES.height * value) / scale;
  }

  drawBars(name, kind, values, valueText) {
    const y = this.addLane(name, values, valueText);
    const bar = (value, i) => `M${this.x(i)},${y(0)}V${Math.min(y(value), y(0) - 1)}H${this.x(i + 1)}V${y(0)}z`;
    const gap = (each, i) => (each === null ? `M${this.x(i)},${y(0)}v${-LANES.height}H${this.x(i + 1)}V${y(0)}z` : "");
    this.chart.append(
      shape("path", { class: "unknown", d: values.map(gap).join("") }, shape("title", {}, "Not recorded")),
      shape("path", { class: kind, d: values.map((value, i) => (value ? bar(value, i) : "")).join("") })
    );
  }

  drawHeap() {
    const { heap_high: highs, heap_low: lows } = this.data;
    const y = this.addLane("Heap", highs, sizeText, (most) => 1024 ** Math.floor(Math.log2(most) / 10));
    const pointsOf = (high, i) => (high === null ? [] : [high, lows[i]].map((size) => `${this.x(i + 0.5)},${y(size)}`));
    this.chart.append(shape("polyline", { points: highs.flatMap(pointsOf).join(" ") }));
  }

  drawClock() {
    const [start, end] = [this.timeOf(0), this.timeOf(this.count)];
    const step = CLOCK_STEPS_MS.find((each) => (end - start) / each <= 10) || (end - start) / 10;
    this.chart.append(shape("text", { x: 0, y: this.top + 4 }, `${new Date(start).toISOString().slice(0, 10)} UTC`));
    for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
      const x = this.x(this.placeOf(time));
      this.chart.prepend(shape("line", { x1: x, x2: x, y1: LANES.marks + 4, y2: this.top - 10 }));
      this.chart.append(shape("text", { x, y: this.top + 4, "text-anchor": "middle" }, clockText(time, step < 1000)));
    }
  }

  spanOf(finding) {
    return [finding.time, finding.end_time].map((time) => this.clamp(this.placeOf(Date.parse(time))));
  }

  // The widest marks go first, so that they cover no narrow one.
  drawMarks(findings, choose) {
    const widthOf = (finding) => Date.parse(finding.end_time) - Date.parse(finding.time);
    this.chart.append(shape("text", { class: "name", x: 0, y: 13 }, findings.length ? "Findings" : ""));
    for (const finding of [...findings].sort((a, b) => widthOf(b) - widthOf(a))) {
      const [first, last] = this.spanOf(finding);
      const box = { class: "mark", x: this.x(first), y: 3, width: Math.max(this.x(last + 1) - this.x(first), 5) };
      const mark = shape("rect", { ...box, height: 12, rx: 2 }, shape("title", {}, finding.summary));
      mark.onpointerdown = (event) => {
        event.stopPropagation();
        choose(finding);
      };
      this.chart.append(mark);
    }
  }

  show(first, last) {
    this.selection.setAttribute("x", this.x(first));
    this.selection.setAttribute("width", last - first + 1 < this.count ? this.x(last + 1) - this.x(first) : 0);
  }
}

class Activity {
  constructor(data) {
    this.data = data;
    this.lanes = new Lanes(data);
    this.span = [0, this.lanes.count - 1];
    const recorded = data.profiles.filter(({ weights }) => weights);
    this.profile = recorded.find(({ weights }) => weights.length) || recorded[0] || data.profiles[0];
    this.flames = this.profile.weights ? new FlameControls(this.profile) : null;
    this.buttons = data.profiles.map((profile) => {
      const onclick = () => this.select(this.span, profile);
      const button = element("button", { className: `profile-${profile.name}`, onclick }, PROFILE_TITLES[profile.name]);
      return Object.assign(button, profile.weights ? {} : { disabled: true, title: profile.note });
    });
    this.whole = element("button", { className: "whole" }, "Whole recording");
    this.said = element("span", { className: "span code", role: "status" });
    this.note = element("div");
    this.element = element(
      "div",
      {},
      this.lanes.chart,
      caption(SPAN_KEYS),
      element("div", { className: "tools" }, ...this.buttons, this.whole, this.said),
      this.note,
      this.flames && this.flames.element
    );
    this.lanes.drawMarks(rowsOf("findings").filter(({ time }) => time), (finding) => this.showFinding(finding));
    this.listen();
    this.describe();
  }

  listen() {
    const { lanes } = this;
    const spanTo = (event) => [this.anchor, lanes.sliceAt(event)].sort((a, b) => a - b);
    this.anchor = null;
    lanes.chart.onpointerdown = (event) => {
      this.anchor = lanes.sliceAt(event);
      lanes.chart.setPointerCapture(event.pointerId);
    };
    lanes.chart.addEventListener("pointermove", (event) => this.anchor !== null && lanes.show(...spanTo(event)));
    lanes.chart.onpointerup = lanes.chart.onpointercancel = (event) => {
      this.select(this.anchor === null || event.type === "pointercancel" ? this.span : spanTo(event));
      this.anchor = null;
    };
    lanes.chart.onkeydown = (event) => this.obeyKey(event);
    this.whole.onclick = () => this.select([0, lanes.count - 1]);
    addEventListener("showspan", ({ detail }) => this.showFinding(detail));
  }

  obeyKey(event) {
    const { count } = this.lanes;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key] * Math.ceil(count / 50);
    if (!step || event.altKey) {
      return;
    }
    event.preventDefault();
    const [first, last] = this.span;
    const shift = Math.max(-first, Math.min(step, count - 1 - last));
    if (last - first + 1 === count) {
      this.select([0, Math.abs(step) - 1]);
    } else if (event.shiftKey) {
      this.select([first, Math.max(first, this.lanes.clamp(last + step))]);
    } else {
      this.select([first + shift, last + shift]);
    }
  }

  showFinding(finding) {
    const related = this.lanes.profile(PROFILE_OF_FINDING[finding.finding] || "cpu");
    this.select(this.lanes.spanOf(finding), related.weights ? related : this.profile);
  }

  select(span, profile = this.profile) {
    [this.span, this.profile] = [span, profile];
    this.describe();
    if (this.flames) {
      this.flames.load(profileOfSpan(profile, ...span));
    }
  }

  describe() {
    const [from, to] = [this.span[0], this.span[1] + 1].map((slice) => this.lanes.timeOf(slice));
    const offset = (time) => `${((time - this.data.origin_ms) / 1000).toFixed(3)}s`;
    const command = `profile ${this.profile.name} --from ${offset(from)} --to ${offset(to)}`;
    this.lanes.show(...this.span);
    this.buttons.forEach((button, i) => (button.ariaPressed = String(this.data.profiles[i] === this.profile)));
    this.said.textContent = `${clockText(from)} to ${clockText(to)} UTC: ${command}`;
    this.note.replaceChildren(caption(`Over the whole timeline: ${this.profile.note}`));
  }
}

function activitySection(data) {
  return new Activity(data).element;
}
