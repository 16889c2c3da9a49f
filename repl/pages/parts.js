// What all kinds of section use. Text from a dump only ever becomes a text node.
/* exported page, rowsOf, element, sizeText, percentText, counted, cellText, breakable, searchText, linkTo, caption */
/* exported prose, colour, inEachScheme, legend */
"use strict";

const page = JSON.parse(document.getElementById("data").textContent);

// This gives the rows of the first section of that kind, or none if the page lacks it.
function rowsOf(kind) {
  const section = page.sections.find((each) => each.kind === kind);
  return section ? section.rows : [];
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== null));
  return made;
}

function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let step = 0;
  while (Math.abs(bytes) >= 1024 && step < units.length - 1) {
    bytes /= 1024;
    step++;
  }
  return `${bytes.toFixed(step ? 1 : 0)} ${units[step]}`;
}

function percentText(part, whole) {
  const percent = (100 * part) / (whole || 1);
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function cellText(column, value) {
  if (value === null || value === undefined) {
    return "";
  }
  if (typeof value === "boolean") {
    return value ? "yes" : "no";
  }
  if (Array.isArray(value)) {
    return value.join("\n");
  }
  if (column.size) {
    return sizeText(value);
  }
  return column.count ? value.toLocaleString("en") : String(value);
}

const LONGEST_UNBROKEN = 40;

// A long name may wrap after a dot or a bracket, and a short one stays whole.
function breakable(text) {
  const pieces = (word) => (word.length > LONGEST_UNBROKEN ? word.split(/(?<=[.<+$/(])/) : [word]);
  const parts = text
    .split(/(?= )/)
    .flatMap((word) => pieces(word).flatMap((piece, i) => (i ? [element("wbr"), piece] : [piece])));
  const made = element("span");
  parts.forEach((part) => made.append(part));
  made.normalize();
  return made;
}

// Pasted text often has a space at either end.
function searchText(input) {
  return input.value.trim().toLowerCase();
}

// A link to a folded card opens it.
function linkTo(id, text) {
  const open = () => {
    const card = document.getElementById(id).closest("details");
    if (card) {
      card.open = true;
    }
  };
  return element("a", { href: `#${id}`, onclick: open }, text);
}

// Messages put commands between backquotes. One within a word is part of a type's name.
function prose(text) {
  const pieces = text.split(/(?<=^| )`([^`]+)`/);
  return element("span", {}, ...pieces.map((piece, i) => (i % 2 ? element("code", {}, piece) : breakable(piece))));
}

function caption(text) {
  return element("p", { className: "faint" }, typeof text === "string" ? prose(text) : text);
}

const darkScheme = matchMedia("(prefers-color-scheme: dark)");

// The lightness follows the light or dark scheme, so that the page's text reads on it.
function colour(hue, saturation, shift = 0) {
  const dark = darkScheme.matches;
  return `hsl(${hue}, ${dark ? saturation * 0.75 : saturation}%, ${(dark ? 34 : 72) + shift}%)`;
}

// This paints now, and again whenever the system turns light or dark.
function inEachScheme(paint) {
  paint();
  darkScheme.addEventListener("change", paint);
}

// Each entry has a name, and a function that gives its colour.
function legend(entries) {
  const items = entries.map(([name, fill]) => {
    const swatch = element("span", { className: "swatch" });
    inEachScheme(() => (swatch.style.background = fill()));
    return element("span", {}, swatch, name);
  });
  return element("div", { className: "legend" }, ...items);
}
