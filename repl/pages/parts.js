// What all kinds of section use. Text from a dump only ever becomes a text node.
/* exported element, sizeText, counted, cellText, colour, legend */
"use strict";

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

// The lightness follows the light or dark scheme, so that the page's text reads on it.
function colour(hue, saturation, shift = 0) {
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  return `hsl(${hue}, ${dark ? saturation * 0.75 : saturation}%, ${(dark ? 34 : 72) + shift}%)`;
}

function legend(entries) {
  const items = entries.map(([name, fill]) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = fill;
    return element("span", {}, swatch, name);
  });
  return element("div", { className: "legend" }, ...items);
}
