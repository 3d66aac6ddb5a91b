// Points as a plane shows them: their places, their colours, and what is said of each.
import { colours, numberText, planeName, shared, words } from "./settings.js";

// Every point that the page holds, the most important of each series first.
// Of a crowd, `drawn` are the random sample and this plane's own outer points.
export function pointsOn(map, plane) {
  const { inertias } = map;
  const total = plane.reduce((sum, axis) => sum + inertias[axis], 0);
  const over = (table, at, weight) => table && plane.reduce((sum, axis) => sum + table[axis][at] * weight(axis), 0);
  return map.series.flatMap((series, order) => {
    const { thinned } = series;
    const dots = thinned && new Set([...thinned.sample, ...thinned.planes[planeName(plane)].dots]);
    const points = series.names.map((name, at) => {
      const [u, v = 0] = plane.map((axis) => series.coordinates[axis][at] * series.stretch);
      const contribution = over(series.contributions, at, (axis) => inertias[axis] / total);
      const cos2 = over(series.cos2, at, () => 1);
      const spread = series.crowd ? over(series.contributions, at, () => 1) : null;
      const importance = spread ?? contribution ?? u * u + v * v;
      return { series, order, at, name, u, v, cos2, contribution, importance, drawn: !dots || dots.has(at) };
    });
    for (const [rank, point] of points.sort((a, b) => b.importance - a.importance).entries()) point.rank = rank;
    return points;
  });
}

// Gives each point its colour, and returns what the legend must say.
export function colourBy(chosen, points) {
  const subject = points.filter((point) => point.order === 0);
  for (const point of points)
    Object.assign(point, { colour: point.series.colour, ink: point.series.ink, shape: point.series.shape });
  if (!chosen) return {};
  if (chosen.keys) {
    for (const point of subject) {
      const key = chosen.keys[chosen.codes[point.at]];
      Object.assign(point, { colour: key.colour, ink: point.series.crowd ? colours.muted : key.ink });
      if (point.shape !== "arrow") point.shape = key.shape;
    }
    return chosen;
  }
  const values = subject.map((point) => (chosen.values ? chosen.offset + chosen.values[point.at] : point[chosen.kind]));
  const known = values.filter(Number.isFinite);
  const [low, high] = [chosen.low ?? Math.min(...known), chosen.high ?? Math.max(...known)];
  const flat = !(high - low > (chosen.values ? 0 : 1e-6) * Math.abs(high));
  const scale = { title: chosen.title ?? words[chosen.kind] ?? "cos²", low, high: flat ? low + 0.1 : high };
  for (const [at, point] of subject.entries()) {
    const stop = Math.round(((values[at] - low) / (scale.high - low)) * (shared.stops.length - 1));
    point.colour = shared.stops[stop] ?? colours.faint;
    point.ink = point.series.crowd ? colours.muted : colours.ink;
  }
  return { scale };
}

// The elements of a point's tooltip. `colourings` are the columns whose values it gives.
export function detailsOf(point, plane, colourings) {
  const { series, at } = point;
  const lines = [[words.coordinates, plane.map((axis) => numberText(series.coordinates[axis][at], 3)).join(" ; ")]];
  if (Number.isFinite(point.cos2)) lines.push(["cos²", numberText(point.cos2, 2)]);
  if (Number.isFinite(point.contribution)) lines.push([words.contribution, numberText(point.contribution, 2)]);
  for (const { title, keys, codes, pooled, values, offset } of point.order === 0 ? colourings : []) {
    if (keys) lines.push([title, pooled?.[at] ?? keys[codes[at]].fullText]);
    else if (Number.isFinite(values?.[at]))
      lines.push([title, numberText(offset + Number(values[at].toPrecision(7)), 14)]);
  }
  const element = (name, textContent) => Object.assign(document.createElement(name), { textContent });
  return [
    element("strong", point.name),
    ...lines.flatMap(([name, value]) => [element("span", name), element("b", value)]),
  ];
}
