// The tree behind a flame graph, upright and inverted.
/* exported buildTree, invertedRoot, childrenOf, outermostMatches */
"use strict";

// `total` is a node's weight, `before` its weight in an earlier profile, and `span` what it is drawn by.
function flameNode(parent, frame) {
  const node = { parent, frame, depth: parent ? parent.depth + 1 : 0, total: 0, before: 0, span: 0, children: [] };
  if (parent) {
    parent.children.push(node);
  }
  return node;
}

function addWeights(node, { total, before, span }) {
  node.total += total;
  node.before += before;
  node.span += span;
}

function buildTree(data) {
  const root = flameNode(null, -1);
  const all = [];
  let [whole, wholeBefore] = [0, 0];
  for (let at = 0; at < data.nodes.length; at += 4) {
    const node = flameNode(all[data.nodes[at]] || root, data.nodes[at + 1]);
    node.own = { total: data.nodes[at + 2], before: data.nodes[at + 3] };
    whole += node.own.total;
    wholeBefore += node.own.before;
    all.push(node);
  }
  for (let i = all.length - 1; i >= 0; i--) {
    const { own, parent } = all[i];
    // A stack spans the larger of its two shares, so that one that has vanished is still drawn.
    own.span = Math.max(own.total / (whole || 1), own.before / (wholeBefore || 1));
    addWeights(all[i], own);
    addWeights(parent, all[i]);
  }
  return { root, all };
}

// A node of the inverted tree knows the stacks that lead to it, and finds its children on first use.
function invertedRoot(tree) {
  const root = flameNode(null, -1);
  addWeights(root, tree.root);
  root.stacks = tree.all.filter((node) => node.own.span).map((node) => [node, node]);
  return root;
}

function childrenOf(node) {
  const byFrame = new Map();
  for (const [leaf, at] of node.stacks || []) {
    if (!byFrame.has(at.frame)) {
      byFrame.set(at.frame, Object.assign(flameNode(node, at.frame), { stacks: [] }));
    }
    const child = byFrame.get(at.frame);
    addWeights(child, leaf.own);
    if (at.parent.parent) {
      child.stacks.push([leaf, at.parent]);
    }
  }
  node.stacks = null;
  if (!node.isSorted) {
    node.children.sort((a, b) => b.span - a.span);
    node.isSorted = true;
  }
  return node.children;
}

// This lists the matching nodes that have no match above them, the widest first.
function outermostMatches(root, matches) {
  const found = [];
  for (const pending = [root]; pending.length; ) {
    const node = pending.pop();
    if (matches[node.frame]) {
      found.push(node);
    } else {
      childrenOf(node).forEach((child) => child.span && pending.push(child));
    }
  }
  return found.sort((a, b) => b.span - a.span);
}
