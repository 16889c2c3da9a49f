// The map of the generations.
/* global element, sizeText, counted, colour, inEachScheme */
/* exported regionSection */
"use strict";

const GENERATION_HUES = [212, 130, 22, 300, 45, 180];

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
      const hue = GENERATION_HUES[i % GENERATION_HUES.length];
      inEachScheme(() => {
        block.style.background = `linear-gradient(90deg, ${colour(hue, 70)} ${used}%, var(--line) 0)`;
      });
      bar.append(block);
    }
    const text = `${sizeText(whole.size)} of ${sizeText(whole.committed)}, in ${counted(regions.length, "region")}`;
    return element("div", { className: "generation" }, names[i], bar, element("span", { className: "faint" }, text));
  });
  return element("div", {}, ...lines);
}
