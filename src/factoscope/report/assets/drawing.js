// Draws one plane of a map as SVG, in CSS pixels. Users' text enters the page only as text nodes.
import { colours, numberText, shared } from "./settings.js";

export const SIZE = 12;
export const SCALE = SIZE / 9; // pixels for each point of the figures drawn in Python
const ruler = document.createElement("canvas").getContext("2d");

export function shape(parent, name, attributes = {}, content = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = content;
  return element;
}

export function write(parent, x, y, content, attributes = {}) {
  return shape(parent, "text", { x, y, dy: ".35em", "text-anchor": "middle", ...attributes }, content);
}

export function textWidth(content, bold = false) {
  ruler.font = `${bold ? "bold " : ""}${SIZE}px ${shared.font}`;
  return ruler.measureText(content).width;
}

function roundTicks(low, high, length) {
  const rough = (high - low) / Math.max(length / 64, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * (1 - 1e-9));
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

export function marker(parent, x, y, kind, radius, paint) {
  const corners = shared.polygons[kind];
  if (!corners) return shape(parent, "circle", { cx: x.toFixed(1), cy: y.toFixed(1), r: radius, ...paint });
  const points = corners.map(([u, v]) => `${(x + u * radius).toFixed(1)},${(y - v * radius).toFixed(1)}`);
  return shape(parent, "polygon", { points: points.join(" "), ...paint });
}

export function paintOf(colour, hollow, opacity = 1) {
  return hollow ? { fill: "#fff", stroke: colour, "stroke-width": 1.5 } : { fill: colour, "fill-opacity": opacity };
}

function stroke(parent, d, colour, width, dashed = false) {
  shape(parent, "path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-width": width,
    ...(dashed && { "stroke-dasharray": "5 3.5" }),
  });
}

export function arrow(parent, [x0, y0], [x, y], colour, dashed) {
  const length = Math.max(Math.hypot(x - x0, y - y0), 10);
  const [u, v] = [(x - x0) / length, (y - y0) / length];
  const [neckX, neckY] = [x - 10 * u, y - 10 * v];
  stroke(parent, `M${x0} ${y0}L${neckX} ${neckY}`, colour, 1.5, dashed);
  const wings = `${neckX + 3.6 * v} ${neckY - 3.6 * u} ${neckX - 3.6 * v} ${neckY + 3.6 * u}`;
  shape(parent, "path", { d: `M${x} ${y}L${wings}z`, fill: colour });
}

export function drawLabel(parent, { text, colour, bold, italic }, centre, leader) {
  if (leader) stroke(parent, `M${leader.join("L")}`, colour, 0.7);
  const halo = { stroke: "#fff", "stroke-width": 3, "stroke-linejoin": "round", "paint-order": "stroke" };
  const type = { "font-weight": bold ? "bold" : "normal", "font-style": italic ? "italic" : "normal" };
  write(parent, ...centre, text, { class: "label", fill: colour, ...halo, ...type });
}

// One line for each remark, broken between words. Returns the height at which they end.
export function drawRemarks(svg, top, width, remarks) {
  const lines = remarks.flatMap((remark) => {
    const own = [];
    for (const word of remark.split(" ")) {
      if (own.length && textWidth(`${own.at(-1)} ${word}`) < width - 4) own.push(`${own.pop()} ${word}`);
      else own.push(word);
    }
    return own;
  });
  for (const [at, line] of lines.entries()) {
    write(svg, 2, top + 8 + 17 * at, line, { class: "remark", "text-anchor": "start", fill: colours.muted });
  }
  return top + 17 * lines.length;
}

export function drawFrame(svg, panel, titles) {
  const { left, top, size, low, high, toPixels } = panel;
  const muted = { fill: colours.muted };
  for (const tick of roundTicks(low[0], high[0], size[0])) {
    const x = left + toPixels(tick, 0)[0];
    stroke(svg, `M${x} ${top}v${size[1]}`, tick ? colours.grid : "#9aa2ac", 1, !tick);
    write(svg, x, top + size[1] + 12, numberText(tick), muted);
  }
  for (const tick of titles[1] ? roundTicks(low[1], high[1], size[1]) : [0]) {
    const y = top + toPixels(0, tick)[1];
    stroke(svg, `M${left} ${y}h${size[0]}`, tick ? colours.grid : "#9aa2ac", 1, !tick);
    if (titles[1]) write(svg, left - 5, y, numberText(tick), { ...muted, "text-anchor": "end" });
  }
  stroke(svg, `M${left} ${top}h${size[0]}v${size[1]}h${-size[0]}z`, colours.faint, 1);
  const middle = top + size[1] / 2;
  write(svg, left + size[0] / 2, top + size[1] + 31, titles[0], { "font-size": 13 });
  write(svg, 8, middle, titles[1] ?? "", { "font-size": 13, transform: `rotate(-90 8 ${middle})` });
}

// Keys flow like words under the panel. Returns the height at which the legend ends.
export function drawLegend(svg, top, width, heading, keys, scale) {
  let [x, y] = [2, top + 10];
  if (heading) {
    write(svg, x, y, heading, { "text-anchor": "start", "font-weight": "bold" });
    x += textWidth(heading, true) + 12;
  }
  for (const { text, colour, shape: kind, hollow, opacity } of keys) {
    const indent = kind === "arrow" ? 26 : 15;
    if (x + indent + textWidth(text) > width) [x, y] = [2, y + 19];
    if (kind === "arrow") stroke(svg, `M${x} ${y}h22`, colour, 1.5, hollow);
    else marker(svg, x + 6, y, kind, 4.2, paintOf(colour, hollow, opacity));
    write(svg, x + indent, y, text, { "text-anchor": "start" });
    x += indent + textWidth(text) + 14;
  }
  if (!scale) return keys.length ? y + 12 : top;
  y += keys.length ? 22 : 0;
  const left = textWidth(scale.title) + 18;
  const length = Math.min(200, width - left - 20);
  write(svg, 2, y, scale.title, { "text-anchor": "start" });
  shared.stops.forEach((fill, at, all) => {
    shape(svg, "rect", {
      x: left + (at * length) / all.length,
      y: y - 5,
      width: length / all.length + 0.5,
      height: 11,
      fill,
    });
  });
  for (const tick of roundTicks(scale.low, scale.high, 1.7 * length)) {
    write(svg, left + (length * (tick - scale.low)) / (scale.high - scale.low), y + 16, numberText(tick), {
      fill: colours.muted,
    });
  }
  return y + 26;
}
