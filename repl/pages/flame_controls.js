// The mouse, the keyboard and the browser's history, as they work a flame graph.
/* global element, caption, searchText, inEachScheme, FlameGraph, invertedRoot, outermostMatches */
/* exported flameSection, FlameControls */
"use strict";

// A match that is drawn narrower than this is zoomed to.
const READABLE_WIDTH = 40;

const FLAME_KEYS = "The arrows choose a frame, Enter zooms, and Escape or Back undoes a zoom.";

// Each zoom is an entry in the browser's history. The entries outlive a reload and the nodes do not, so an entry
// says which loading of the page it is of.
class ZoomHistory {
  constructor(root, show) {
    this.views = [{ node: root, previous: 0 }];
    this.current = 0;
    this.show = show;
    addEventListener("popstate", ({ state }) => {
      if (state && state.load === performance.timeOrigin) {
        this.goTo(state.view);
      }
    });
  }

  entry(wasPushed) {
    return { load: performance.timeOrigin, view: this.current, wasPushed };
  }

  isRecorded() {
    return history.state && history.state.load === performance.timeOrigin && history.state.view === this.current;
  }

  goTo(view) {
    this.current = view;
    this.show(this.views[view].node);
  }

  push(node) {
    if (node === this.views[this.current].node) {
      return;
    }
    if (!this.isRecorded()) {
      history.replaceState(this.entry(false), "");
    }
    this.views.push({ node, previous: this.current });
    this.current = this.views.length - 1;
    history.pushState(this.entry(true), "");
    this.show(node);
  }

  // The browser's entries cannot be removed, so they all lead to the new root.
  restart(root) {
    this.views.forEach((view) => (view.node = root));
    this.goTo(0);
  }

  undo() {
    const isLatestEntry = this.isRecorded() && history.state.wasPushed;
    this.goTo(this.views[this.current].previous);
    if (isLatestEntry) {
      history.back();
    }
  }
}

function rootOf(node) {
  while (node.parent) {
    node = node.parent;
  }
  return node;
}

class FlameControls {
  constructor(data) {
    this.graph = new FlameGraph(data);
    this.zooms = new ZoomHistory(this.graph.tree.root, (node) => this.show(node));
    this.inverted = null;
    this.tour = null; // These are the matches that Enter goes through, once it has begun.
    this.search = element("input", { type: "search", placeholder: "Search" });
    this.found = element("span", { className: "found faint", role: "status" });
    this.invert = element("button", { className: "invert", ariaPressed: "false" }, "Invert");
    this.reset = element("button", { className: "reset" }, "Reset zoom");
    const tools = element("div", { className: "tools" }, this.search, this.invert, this.reset, this.found);
    this.legend = tools.appendChild(this.graph.legend());
    this.element = element(
      "div",
      {},
      element("div", { className: "sticky" }, tools, this.graph.status),
      element("div", { className: "flames" }, this.graph.canvas, this.graph.cursor),
      caption(`${FLAME_KEYS} In the search, Enter goes to the next match.`)
    );
    this.listen();
  }

  listen() {
    const { graph } = this;
    graph.canvas.ariaLabel = `A flame graph. ${FLAME_KEYS}`;
    graph.canvas.onmousemove = (event) => graph.describe(graph.nodeAt(event) || graph.chosen);
    graph.canvas.onmouseleave = () => graph.describe(graph.chosen);
    graph.canvas.onclick = (event) => this.zoom(graph.nodeAt(event) || graph.focus);
    graph.canvas.onkeydown = (event) => this.obeyKey(event);
    this.search.oninput = () => this.find();
    this.search.onkeydown = (event) => {
      if (event.key === "Enter") {
        this.goToMatch(event.shiftKey ? -1 : 1);
      }
    };
    this.reset.onclick = () => this.zoom(rootOf(graph.focus));
    this.invert.onclick = () => {
      this.inverted = this.inverted || invertedRoot(graph.tree);
      this.zoom(rootOf(graph.focus) === this.inverted ? graph.tree.root : this.inverted);
    };
    addEventListener("keydown", (event) => event.key === "Escape" && this.escape(event));
    addEventListener("showframe", ({ detail }) => {
      this.zoom(graph.tree.all[detail]);
      this.element.closest("section").scrollIntoView();
      graph.canvas.focus({ preventScroll: true });
    });
    addEventListener("resize", () => graph.draw());
    addEventListener("load", () => inEachScheme(() => graph.draw()));
  }

  // The graph shows other stacks, and keeps its search and its direction.
  load(data) {
    const { graph } = this;
    const wasInverted = rootOf(graph.focus) === this.inverted;
    const hasOtherFrames = data.frames !== graph.data.frames;
    graph.load(data);
    this.inverted = wasInverted ? invertedRoot(graph.tree) : null;
    this.zooms.restart(this.inverted || graph.tree.root);
    this.find();
    if (hasOtherFrames) {
      const old = this.legend;
      old.replaceWith((this.legend = graph.legend()));
    }
  }

  show(node) {
    const isTurned = rootOf(node) !== rootOf(this.graph.focus);
    this.invert.ariaPressed = String(rootOf(node) === this.inverted);
    this.graph.zoom(node);
    if (isTurned) {
      this.find();
    }
  }

  choose(node) {
    this.graph.choose(node);
    this.graph.cursor.scrollIntoView({ block: "nearest" });
  }

  zoom(node) {
    this.zooms.push(node);
    this.choose(node);
  }

  obeyKey(event) {
    const { graph } = this;
    const neighbours = {
      ArrowUp: () => graph.chosen.parent,
      ArrowDown: () => graph.beneath(),
      ArrowLeft: () => graph.beside(-1),
      ArrowRight: () => graph.beside(1),
    };
    // Alt with an arrow is the browser's Back or Forward.
    if (neighbours[event.key] && !event.altKey) {
      event.preventDefault();
      this.choose(neighbours[event.key]() || graph.chosen);
    } else if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      this.zoom(graph.chosen);
    }
  }

  // With no zoom to undo, or in another section, Escape is left to clear a search.
  escape(event) {
    const { top, bottom } = this.element.getBoundingClientRect();
    const isElsewhere = event.target.matches("input") && event.target !== this.search;
    if (this.zooms.current > 0 && !isElsewhere && bottom > 0 && top < innerHeight) {
      event.preventDefault();
      this.zooms.undo();
    }
  }

  find() {
    const wanted = searchText(this.search);
    const weight = this.graph.search(wanted);
    this.summary = weight === null ? "" : `${this.graph.share(weight)} match`;
    this.found.textContent = wanted ? this.summary || "No match" : "";
    this.tour = null;
  }

  goToMatch(step) {
    const { graph } = this;
    if (!this.summary) {
      return;
    }
    this.tour = this.tour || { nodes: outermostMatches(rootOf(graph.focus), graph.matches), at: step > 0 ? -1 : 0 };
    const { nodes } = this.tour;
    this.tour.at = (this.tour.at + step + nodes.length) % nodes.length;
    const node = nodes[this.tour.at];
    const box = graph.boxOf(node);
    if (box && box.width >= READABLE_WIDTH) {
      this.choose(node);
    } else {
      this.zoom(node);
    }
    this.found.textContent = `${this.summary}, ${this.tour.at + 1} of ${nodes.length.toLocaleString("en")}`;
  }
}

function flameSection(data) {
  return new FlameControls(data).element;
}
