// A flame graph on a canvas. Only frames that are wide enough to see are drawn.
/* global element, sizeText, colour, legend */
/* exported flameSection */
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
];

function flameNode(parent, frame) {
  const node = { parent, frame, depth: parent ? parent.depth + 1 : 0, total: 0, before: 0, children: [] };
  if (parent) {
    parent.children.push(node);
  }
  return node;
}

function buildTree(data) {
  const root = flameNode(null, -1);
  const all = [];
  for (let at = 0; at < data.nodes.length; at += 4) {
    const node = flameNode(all[data.nodes[at]] || root, data.nodes[at + 1]);
    node.self = node.total = data.nodes[at + 2];
    node.selfBefore = node.before = data.nodes[at + 3];
    all.push(node);
  }
  for (let i = all.length - 1; i >= 0; i--) {
    all[i].parent.total += all[i].total;
    all[i].parent.before += all[i].before;
  }
  return { root, all };
}

// A node of the inverted tree knows the stacks that lead to it, and finds its children on first use.
function invertedRoot(tree) {
  const stacks = tree.all.filter((node) => node.self || node.selfBefore).map((node) => [node, node]);
  return Object.assign(flameNode(null, -1), { total: tree.root.total, before: tree.root.before, stacks });
}

function childrenOf(node) {
  const byFrame = new Map();
  for (const [leaf, at] of node.stacks || []) {
    if (!byFrame.has(at.frame)) {
      byFrame.set(at.frame, Object.assign(flameNode(node, at.frame), { stacks: [] }));
    }
    const child = byFrame.get(at.frame);
    child.total += leaf.self;
    child.before += leaf.selfBefore;
    if (at.parent.parent) {
      child.stacks.push([leaf, at.parent]);
    }
  }
  node.stacks = null;
  if (!node.isSorted) {
    node.children.sort((a, b) => b.total - a.total);
    node.isSorted = true;
  }
  return node.children;
}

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

class FlameGraph {
  constructor(data) {
    this.data = data;
    this.tree = buildTree(data);
    this.focus = this.tree.root;
    this.largestChange = this.tree.all.reduce((most, node) => Math.max(most, Math.abs(this.change(node))), 0);
    this.matches = null;
    this.boxes = [];
    this.canvas = element("canvas");
    this.status = element("div", { className: "status code" });
    this.found = element("span", { className: "found faint" });
    this.canvas.onmousemove = (event) => this.describe(this.nodeAt(event) || this.focus);
    this.canvas.onclick = (event) => this.zoom(this.nodeAt(event) || this.focus);
  }

  nameOf(node) {
    return node.frame < 0 ? "all" : this.data.frames[node.frame][1];
  }

  share(weight) {
    return `${((100 * weight) / (this.tree.root.total || 1)).toFixed(1)}%`;
  }

  change(node) {
    return node.total / (this.tree.root.total || 1) - node.before / (this.tree.root.before || 1);
  }

  describe(node) {
    const amount = this.data.bytes ? sizeText(node.total) : node.total.toLocaleString("en");
    const points = 100 * this.change(node);
    const change = this.data.differs ? `, ${points < 0 ? "" : "+"}${points.toFixed(1)} points` : "";
    this.status.textContent = `${this.nameOf(node)}: ${amount} (${this.share(node.total)}${change})`;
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
    const scale = fullWidth / (this.focus.total || 1);
    const pending = [{ node: this.focus, x: 0, width: fullWidth }];
    while (pending.length) {
      const box = pending.pop();
      this.boxes.push(box);
      let x = box.x;
      for (const node of childrenOf(box.node)) {
        const width = node.total * scale;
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
  }

  zoom(node) {
    this.focus = node;
    this.describe(node);
    this.draw();
  }

  // A stack counts once, however many of its frames match.
  search(text) {
    const wanted = text.toLowerCase();
    this.matches = wanted ? this.data.frames.map(([, name]) => name.toLowerCase().includes(wanted)) : null;
    let weight = 0;
    for (const node of wanted ? this.tree.all : []) {
      node.isMatched = node.parent.isMatched || this.matches[node.frame];
      weight += node.isMatched ? node.self : 0;
    }
    this.found.textContent = wanted ? `${this.share(weight)} match` : "";
    this.draw();
  }

  legend() {
    if (this.data.differs) {
      return legend([["grew", colour(5, 100)], ["shrank", colour(212, 100)]]);
    }
    const used = new Set(this.data.frames.map(([kind]) => kind));
    const kinds = FRAME_KINDS.filter((_, kind) => used.has(kind));
    return legend(kinds.map(({ name, hue, saturation }) => [name, colour(hue, saturation)]));
  }
}

function flameSection(data) {
  const graph = new FlameGraph(data);
  let top = graph.tree.root;
  const search = element("input", { type: "search", placeholder: "Search" });
  const reset = element("button", { className: "reset" }, "Reset zoom");
  const invert = element("button", { className: "invert" }, "Invert");
  search.oninput = () => graph.search(search.value);
  reset.onclick = () => graph.zoom(top);
  invert.onclick = () => {
    top = top === graph.tree.root ? invertedRoot(graph.tree) : graph.tree.root;
    invert.setAttribute("aria-pressed", top !== graph.tree.root);
    graph.zoom(top);
  };
  const tools = element("div", { className: "tools" }, search, invert, reset, graph.found, graph.legend());
  addEventListener("resize", () => graph.draw());
  addEventListener("load", () => graph.zoom(top));
  return element("div", {}, tools, graph.status, graph.canvas);
}
