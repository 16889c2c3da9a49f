// A flame graph on a canvas. Only frames that are wide enough to see are drawn.
/* global element, sizeText, counted, percentText, colour, legend, buildTree, childrenOf */
/* exported FlameGraph */
"use strict";

const ROW = 18;

// In the order of enum frame_kind.
const FRAME_KINDS = [
  { name: "native", hue: 22, saturation: 85 },
  { name: "managed", hue: 130, saturation: 50 },
  { name: "runtime's library", hue: 180, saturation: 45 },
  { name: "kernel", hue: 45, saturation: 90 },
  { name: "type", hue: 222, saturation: 75 },
  { name: "other", hue: 220, saturation: 8 },
  { name: "thread", hue: 265, saturation: 35 },
  { name: "wait", hue: 330, saturation: 55 },
];

// The qualifiers at the start of each name, of which the last is captured. `[libc.so]` has none.
const QUALIFIERS = /(?<![\w$+>./[-])([\w$+]+(?:\.|::))+/g;
const GENERIC_CLASS = /^.*>[\w$+]*(?:\.|::)/;

// Namespaces go first, then a method's class, and only then the end.
function shortened(name, room) {
  const unqualified = name.replace(QUALIFIERS, "");
  const shortest = unqualified.replace(GENERIC_CLASS, "");
  const forms = [name, name.replace(QUALIFIERS, "$1"), unqualified, shortest];
  return forms.find((form) => form.length <= room) || `${shortest.slice(0, room - 1)}…`;
}

// The unit is empty if the profile's file did not say it.
function weightText(weight, unit) {
  if (unit === "byte") {
    return sizeText(weight);
  }
  if (unit === "microsecond") {
    return weight >= 1e6 ? `${(weight / 1e6).toFixed(2)} s` : `${(weight / 1e3).toFixed(weight >= 1e3 ? 1 : 3)} ms`;
  }
  return unit ? counted(weight, unit) : weight.toLocaleString("en");
}

class FlameGraph {
  constructor(data) {
    this.canvas = element("canvas", { tabIndex: 0, role: "application" });
    this.cursor = element("div", { className: "cursor" });
    this.status = element("div", { className: "status code", role: "status" });
    this.load(data);
  }

  load(data) {
    this.data = data;
    this.tree = buildTree(data);
    this.focus = this.tree.root;
    this.largestChange = this.tree.all.reduce((most, node) => Math.max(most, Math.abs(this.change(node))), 0);
    this.matches = null;
    this.boxes = [];
    this.chosen = this.focus;
  }

  nameOf(node) {
    return node.frame < 0 ? "all" : this.data.frames[node.frame][1];
  }

  share(weight) {
    return percentText(weight, this.tree.root.total);
  }

  change(node) {
    return node.total / (this.tree.root.total || 1) - node.before / (this.tree.root.before || 1);
  }

  describe(node) {
    const amount = weightText(node.total, this.data.unit);
    const points = 100 * this.change(node);
    const change = this.data.differs ? `, ${points < 0 ? "" : "+"}${points.toFixed(1)} points` : "";
    const gone = node.before && !node.total ? ", vanished" : "";
    this.status.replaceChildren(
      element("span", { className: "name" }, this.nameOf(node)),
      element("span", {}, `: ${amount} (${this.share(node.total)}${change}${gone})`)
    );
  }

  fill(node) {
    if (node.frame < 0) {
      return colour(220, 8);
    }
    if (this.matches && this.matches[node.frame]) {
      return colour(300, 85);
    }
    if (this.data.differs) {
      // Against the largest change, so that a frame that gained one sample stays pale.
      const strength = Math.min(1, Math.sqrt(Math.abs(this.change(node)) / (this.largestChange || 1)));
      return colour(this.change(node) > 0 ? 5 : 212, 100 * strength);
    }
    const [kind] = this.data.frames[node.frame];
    const variety = ((node.frame * 2654435761) % 1024) / 1024 - 0.5;
    const { hue, saturation } = FRAME_KINDS[kind];
    return colour(hue + variety * 14, saturation, variety * 8);
  }

  nodeAt({ offsetX, offsetY }) {
    const depth = Math.floor(offsetY / ROW);
    const box = this.boxes.find(
      ({ node, x, width }) => node.depth === depth && offsetX >= x && offsetX < x + width
    );
    return box && box.node;
  }

  layOut(fullWidth) {
    this.boxes = [];
    for (let node = this.focus.parent; node; node = node.parent) {
      this.boxes.push({ node, x: 0, width: fullWidth, isAbove: true });
    }
    const scale = fullWidth / (this.focus.span || 1);
    const pending = [{ node: this.focus, x: 0, width: fullWidth }];
    while (pending.length) {
      const box = pending.pop();
      this.boxes.push(box);
      let x = box.x;
      for (const node of childrenOf(box.node)) {
        const width = node.span * scale;
        if (width < 0.7) {
          break;
        }
        pending.push({ node, x, width });
        x += width;
      }
    }
  }

  draw() {
    const fullWidth = this.canvas.clientWidth;
    this.layOut(fullWidth);
    // Browsers refuse a taller canvas.
    const rows = Math.min(this.boxes.reduce((most, box) => Math.max(most, box.node.depth), 0) + 1, 800);
    this.canvas.style.height = `${rows * ROW}px`;
    this.canvas.width = fullWidth * devicePixelRatio;
    this.canvas.height = rows * ROW * devicePixelRatio;
    const pen = this.canvas.getContext("2d");
    const ink = getComputedStyle(document.body).color;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px ui-monospace, monospace";
    const letter = pen.measureText("m").width;
    for (const { node, x, width, isAbove } of this.boxes) {
      const room = Math.floor((width - 8) / letter);
      pen.globalAlpha = isAbove ? 0.55 : 1;
      pen.fillStyle = this.fill(node);
      pen.fillRect(x, node.depth * ROW, Math.max(width - 1, 0.7), ROW - 1);
      if (room > 2) {
        pen.fillStyle = ink;
        pen.fillText(shortened(this.nameOf(node), room), x + 4, node.depth * ROW + 13);
      }
    }
    this.choose(this.boxOf(this.chosen) ? this.chosen : this.focus);
  }

  boxOf(node) {
    return this.boxes.find((box) => box.node === node);
  }

  // The chosen frame is the one that the keyboard is at. It must have been drawn.
  choose(node) {
    const { x, width } = this.boxOf(node);
    this.chosen = node;
    this.cursor.classList.toggle("at-top", !node.parent);
    Object.assign(this.cursor.style, { left: `${x}px`, top: `${node.depth * ROW}px`, width: `${width}px` });
    this.describe(node);
  }

  // This gives the drawn frame that is so many places to the right of the chosen one, in its row.
  beside(step) {
    const row = this.boxes.filter(({ node }) => node.depth === this.chosen.depth).sort((a, b) => a.x - b.x);
    const box = row[row.indexOf(this.boxOf(this.chosen)) + step];
    return box && box.node;
  }

  beneath() {
    return childrenOf(this.chosen).find((node) => this.boxOf(node));
  }

  zoom(node) {
    this.focus = this.chosen = node;
    this.draw();
  }

  // This marks the frames that have the text, and gives their weight, or null if there are none. A stack counts
  // once, however many of its frames match.
  search(wanted) {
    this.matches = wanted ? this.data.frames.map(([, name]) => name.toLowerCase().includes(wanted)) : null;
    let weight = null;
    for (const node of wanted ? this.tree.all : []) {
      node.isMatched = node.parent.isMatched || this.matches[node.frame];
      if (node.isMatched && node.span) {
        weight += node.own.total;
      }
    }
    this.draw();
    return weight;
  }

  legend() {
    if (this.data.differs) {
      return legend([["grew", () => colour(5, 100)], ["shrank or vanished", () => colour(212, 100)]]);
    }
    const used = new Set(this.data.frames.map(([kind]) => kind));
    const kinds = FRAME_KINDS.filter((_, kind) => used.has(kind));
    return legend(kinds.map(({ name, hue, saturation }) => [name, () => colour(hue, saturation)]));
  }
}
