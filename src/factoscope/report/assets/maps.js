// A map that is drawn again on other axes, in other colours and at any zoom.
import { colourBy, detailsOf, pointsOn } from "./details.js";
import {
  arrow,
  drawFrame,
  drawLabel,
  drawLegend,
  drawRemarks,
  marker,
  paintOf,
  SCALE,
  SIZE,
  shape,
  textWidth,
  write,
} from "./drawing.js";
import { listen } from "./gestures.js";
import { Sheet } from "./labels.js";
import { search } from "./search.js";
import { colours, fill, limits, planeName, shared, unpack, words } from "./settings.js";
import { drawShade } from "./shade.js";

const FEW_DOTS = 1000; // in view: a crowd's dots need no longer be small and faint

// The points in each square of the panel that holds some.
function squares(points, side) {
  const found = new Map();
  for (const point of points) {
    const square = `${Math.floor(point.x / side)} ${Math.floor(point.y / side)}`;
    if (!found.has(square)) found.set(square, []);
    found.get(square).push(point);
  }
  return [...found.values()];
}

// A point that has the most others around it.
function busiest(points, side) {
  const own = squares(points, side).reduce((best, each) => (each.length > best.length ? each : best), []);
  return own.toSorted((a, b) => a.x - b.x)[own.length >> 1];
}

class LiveMap {
  constructor(figure) {
    const map = JSON.parse(figure.querySelector("script").textContent);
    map.series = map.series.map((series) => ({ ...series, ...shared.store[series.cloud] }));
    map.colourings = map.colourings.map((number) => shared.store[number]);
    const [stage, svg, tip] = [".stage", ".stage svg", ".tip"].map((part) => figure.querySelector(part));
    Object.assign(this, { figure, map, stage, svg, tip });
    figure.classList.add("live");
    listen(this);
    this.restart();
  }

  control(name) {
    return this.figure.querySelector(`[name=${name}]`);
  }

  get plane() {
    return this.control("x") ? [Number(this.control("x").value), Number(this.control("y").value)] : [0];
  }

  get colouring() {
    return this.map.colourings[this.control("colour")?.value];
  }

  restart() {
    [this.zoom, this.middle] = [1, null];
    this.refresh();
  }

  refresh() {
    const points = pointsOn(this.map, this.plane);
    const { first, text } = search(this.control("search").value, points, this.map);
    this.figure.querySelector("output").textContent = text;
    this.legend = colourBy(this.colouring, points);
    this.points = points.filter((point) => point.drawn || point.match);
    this.found = this.points.filter((point) => point.found);
    [this.searching, this.match] = [this.found.length > 0, first];
    const colour = this.colouring && this.control("colour").selectedOptions[0].text;
    const axes = this.plane.map((axis) => axis + 1).join(" ");
    this.svg.dataset.name = [this.map.title, axes, colour ?? ""].join(" ");
    this.draw();
  }

  // One scale serves both axes, so that distances are true and circles round.
  layOut(points, width) {
    const reach = width < 500 ? 1 : 1.4; // room for names beside the circle
    const fixed = {
      circle: [
        [-reach, -1],
        [reach, 1],
      ],
      square: [
        [0, 0],
        [1, 1],
      ],
    }[this.map.frame] ?? [[0, 0]];
    const all = [...fixed, ...points.map(({ u, v }) => [u, v])];
    const ends = (pick) => [0, 1].map((side) => all.reduce((end, xy) => pick(end, xy[side]), 0));
    const [least, most] = [ends(Math.min), ends(Math.max)];
    const widest = Math.max(most[0] - least[0], most[1] - least[1]) || 1;
    const spans = [most[0] - least[0] + 0.16 * widest, most[1] - least[1] + 0.11 * widest];
    const ratio = Math.max(width < 500 ? 1 : 0.55, Math.min(1.05, spans[1] / spans[0]));
    const left = 52;
    const across = width - left - 12;
    const size = [across, Math.min(across * ratio, 600)];
    const unit = this.zoom * Math.min(size[0] / spans[0], size[1] / spans[1]);
    const middle = this.middle ?? [0, 1].map((side) => (least[side] + most[side]) / 2);
    const [low, high] = [-1, 1].map((sign) => middle.map((value, side) => value + (sign * size[side]) / 2 / unit));
    const toPixels = (u, v) => [(u - low[0]) * unit, (high[1] - v) * unit];
    return { left, top: 32, size, unit, middle, low, high, toPixels };
  }

  draw() {
    const { svg, legend, map } = this;
    this.width = this.stage.clientWidth;
    this.panel = this.layOut(this.points, this.width);
    const { panel, width } = this;
    for (const point of this.points) [point.x, point.y] = panel.toPixels(point.u, point.v);
    this.visible = this.points.filter((point) => this.isInside(point));
    svg.replaceChildren();
    svg.setAttribute("font-size", SIZE);
    const fontSize = Math.min(16, (SIZE * (width - 4)) / textWidth(map.title, true));
    write(svg, 2, 13, map.title, { "text-anchor": "start", "font-size": fontSize, "font-weight": "bold" });
    drawFrame(
      svg,
      panel,
      this.plane.map((axis) => map.titles[axis]),
    );
    const inner = shape(svg, "svg", { x: panel.left, y: panel.top, width: panel.size[0], height: panel.size[1] });
    const backdropKeys = this.drawBackdrop(inner);
    const sheet = new Sheet(
      panel.size.map((length) => length / SCALE),
      shared.labelRules,
    );
    this.drawPoints(inner, sheet);
    const named = this.drawLabels(inner, sheet, [...this.drawCentres(inner, sheet), ...this.labels()]);
    this.ring = marker(inner, 0, 0, "circle", 8, { fill: "none", stroke: colours.ink, visibility: "hidden" });
    const others = map.series.length > 1 ? map.series.slice(legend.keys || legend.scale ? 1 : 0) : [];
    const kinds = others.map(({ title, colour, shape, supplementary }) => ({
      text: title,
      colour,
      shape,
      hollow: supplementary,
    }));
    const keys = [...(legend.keys ?? []), ...kinds, ...backdropKeys];
    const foot = drawLegend(
      svg,
      panel.top + panel.size[1] + 44,
      width,
      legend.keys && legend.title,
      keys,
      legend.scale,
    );
    svg.setAttribute("viewBox", `0 0 ${width} ${drawRemarks(svg, foot, width, this.remarks(named))}`);
    this.stage.classList.toggle("zoomed", this.zoom > 1);
    this.show(this.match);
  }

  isInside({ x, y }) {
    return x >= 0 && y >= 0 && x <= this.panel.size[0] && y <= this.panel.size[1];
  }

  // Labels are placed in points from the lower left, as they are in Python.
  onSheet(x, y) {
    return [x / SCALE, (this.panel.size[1] - y) / SCALE];
  }

  // Returns the keys to what it drew.
  drawBackdrop(inner) {
    const { map, plane, panel } = this;
    if (map.frame === "circle")
      marker(inner, ...panel.toPixels(0, 0), "circle", panel.unit, { fill: "none", stroke: "#9aa2ac" });
    const keys = map.series.flatMap(({ thinned }) => (thinned ? drawShade(inner, panel, plane, thinned) : []));
    const paths = this.colouring === map.colourings[0] && map.outline?.planes[planeName(plane)];
    if (!paths) return keys;
    for (const [code, packed] of paths.entries()) {
      const path = unpack(packed) ?? [];
      const side = Number(plane[0] > plane[1]);
      const corners = Array.from({ length: path.length / 2 }, (_, at) =>
        panel.toPixels(path[2 * at + side], path[2 * at + 1 - side]),
      );
      const { colour } = this.colouring.keys[code];
      shape(inner, "polygon", {
        class: "outline",
        points: corners.join(" "),
        stroke: colour,
        ...paintOf(colour, false, 0.08),
      });
    }
    return [{ text: map.outline.name, colour: colours.muted, shape: "arrow" }, ...keys];
  }

  drawPoints(inner, sheet) {
    const origin = this.panel.toPixels(0, 0);
    const points = this.points.filter((point) => point.shape === "arrow" || this.isInside(point));
    for (const point of points.sort(
      (a, b) => a.found - b.found || a.match - b.match || a.order - b.order || b.rank - a.rank,
    )) {
      const { x, y, series, found } = point;
      const colour = this.searching && !found ? colours.faint : point.colour;
      const count = series.names.length;
      if (point.shape === "arrow" && (count <= limits.arrows || point.rank < limits.leadingArrows || found)) {
        arrow(inner, origin, [x, y], colour, series.supplementary);
        sheet.addArrow(this.onSheet(...origin), this.onSheet(x, y));
        continue;
      }
      const standsOut = point === this.match || (found && this.found.length <= limits.fewRows);
      const firm = standsOut || (point.shape !== "arrow" && count <= (series.crowd ? limits.fewRows : limits.labels));
      const [size, opacity] =
        points.length < FEW_DOTS
          ? [Math.max(series.radius, 2.4), Math.max(series.opacity, 0.75)]
          : [series.radius, series.opacity];
      const radius = standsOut ? 3.8 : firm ? 3 : size;
      const drawn = marker(
        inner,
        x,
        y,
        point.shape,
        SCALE * radius,
        paintOf(colour, series.supplementary, firm ? 1 : opacity),
      );
      drawn.setAttribute("class", found ? "point found" : "point");
      sheet.addDot(this.onSheet(x, y), Math.min(radius, 3), firm);
    }
  }

  drawCentres(inner, sheet) {
    if (!this.map.series[0].crowd || this.searching) return [];
    const origin = this.panel.toPixels(0, 0);
    return (this.legend.keys ?? [])
      .filter((key) => key.centre)
      .map((key) => {
        const [u, v = 0] = this.plane.map((axis) => key.centre[axis]);
        const [x, y] = this.panel.toPixels(u, v);
        marker(inner, x, y, key.shape, 5.6, {
          fill: key.ink,
          stroke: "#fff",
          "stroke-width": 3,
          "paint-order": "stroke",
        });
        sheet.addDot(this.onSheet(x, y), 4, true);
        return {
          x,
          y,
          text: key.name,
          colour: key.ink,
          bold: true,
          outward: [x - origin[0], origin[1] - y],
          tier: -1,
          importance: 0,
        };
      });
  }

  // Zooming in leaves fewer points in view, so more of them are named.
  labels() {
    const origin = this.panel.toPixels(0, 0);
    return this.map.series.flatMap((series) => {
      const own = this.visible.filter((point) => point.series === series && (point.found || !this.searching));
      const isCrowd = series.crowd && own.length > limits.fewRows;
      const manyArrows = series.shape === "arrow" && own.length > limits.arrows;
      const rowLabels = Math.round(limits.rowLabels * Math.min(1, this.width / 800) * Math.sqrt(this.zoom));
      const most = isCrowd ? rowLabels : manyArrows ? limits.leadingArrows : limits.labels;
      // The rows that matter most would all lie along one edge of a zoomed view.
      const spaced = isCrowd && this.zoom > 1 && !this.searching ? squares(own, 110).map(([first]) => first) : own;
      return spaced
        .sort((a, b) => b.match - a.match)
        .slice(0, most)
        .map(({ x, y, at, name, ink, match, importance }, rank) => {
          const outward = series.shape === "arrow" && [x - origin[0], origin[1] - y];
          const type = { colour: match ? colours.ink : ink, bold: match > 0, italic: series.supplementary };
          const tier = match ? -match : rank < series.leading ? series.tier : Math.max(series.tier, limits.lateTier);
          return { x, y, series, text: series.shortNames[at] ?? name, ...type, outward, tier, importance };
        });
    });
  }

  // Returns the labels that found room.
  drawLabels(inner, sheet, labels) {
    for (const label of labels.sort((a, b) => a.tier - b.tier || b.importance - a.importance)) {
      label.anchor = this.onSheet(label.x, label.y);
      label.size = [textWidth(label.text, label.bold) / SCALE, (1.15 * SIZE) / SCALE];
    }
    const onPanel = ([x, y]) => [x * SCALE, this.panel.size[1] - y * SCALE];
    const spots = sheet.placeAll(labels);
    for (const { label, centre, leader } of spots) drawLabel(inner, label, onPanel(centre), leader?.map(onPanel));
    return spots.map((spot) => spot.label);
  }

  remarks(named) {
    return this.map.series.flatMap((series) => {
      if (series.total > series.names.length) return [fill(words.sampled, series)];
      const [shown, total] = [named, this.visible].map((all) => all.filter((each) => each.series === series).length);
      return shown < total && !this.searching ? [fill(words.named, { kind: series.title, shown, total })] : [];
    });
  }

  show(wanted) {
    const point = wanted && this.isInside(wanted) ? wanted : null;
    this.current = point;
    this.tip.hidden = !point;
    this.ring.setAttribute("visibility", point ? "visible" : "hidden");
    if (!point) return;
    const colourings = new Set([this.colouring, ...this.map.colourings.slice(0, 8)].filter(Boolean));
    this.tip.replaceChildren(...detailsOf(point, this.plane, colourings));
    this.ring.setAttribute("transform", `translate(${point.x} ${point.y})`);
    const [x, y] = [this.panel.left + point.x, this.panel.top + point.y];
    this.tip.style.left = `${Math.max(0, Math.min(x + 12, this.width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${y + 14}px`;
  }

  pointer(event) {
    const box = this.svg.getBoundingClientRect();
    return [event.clientX - box.left - this.panel.left, event.clientY - box.top - this.panel.top];
  }

  nearest([x, y]) {
    const distance = (point) => (point ? Math.hypot(point.x - x, point.y - y) : 18);
    return this.visible.reduce((best, point) => (distance(point) < distance(best) ? point : best), null);
  }

  // Zooms by `factor`, and brings the place that is at `from`, in the panel's pixels, to `to`.
  move(factor, from, to = from) {
    const { middle, unit, size } = this.panel;
    const zoom = Math.min(Math.max(this.zoom * factor, 1), 1000);
    const shift = (side) => (from[side] - size[side] / 2 - ((to[side] - size[side] / 2) * this.zoom) / zoom) / unit;
    this.middle = zoom > 1 ? [middle[0] + shift(0), middle[1] - shift(1)] : null;
    this.zoom = zoom;
    this.draw();
  }

  // In on a point, the match, or else the thick of the crowd; once there, the middle stays where it is.
  zoomToward(factor, point = null) {
    const centre = this.panel.size.map((length) => length / 2);
    const among = this.visible.filter((each) => each.found || !this.searching);
    const crowd = this.zoom === 1 || !among.length ? busiest(among.length ? among : this.points, centre[0] / 4) : null;
    const target = factor > 1 && (point ?? this.match ?? crowd);
    this.move(factor, target ? [target.x, target.y] : centre, centre);
    if (point) this.show(point);
  }
}

for (const figure of document.querySelectorAll("figure.map")) new LiveMap(figure);
