// Where labels go: plot/label_placement.py step for step, on its rules. A browser test compares the two.
// Lengths are in points, from the panel's lower left.
const ALONG_LEADER = Array.from({ length: 11 }, (_, step) => 0.15 + 0.08 * step);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);
const between = ([x0, y0], [x1, y1], share) => [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];

// What is drawn, on a grid of one point, so that a box's ink is four look-ups however much there is.
class Ink {
  constructor(panel) {
    [this.across, this.up] = panel.map((length) => Math.ceil(length) + 1);
    this.inked = new Uint8Array(this.across * this.up);
  }

  mark([x, y], radius) {
    const { across, up } = this;
    if (x < 0 || y < 0 || x >= across || y >= up) return;
    const half = Math.floor(0.8 * radius);
    for (let u = Math.floor(x) - half; u <= Math.floor(x) + half; u++) {
      for (let v = Math.floor(y) - half; v <= Math.floor(y) + half; v++) {
        this.inked[clamp(u, 0, across - 1) * up + clamp(v, 0, up - 1)] = 1;
      }
    }
  }

  summed() {
    const { across, up } = this;
    const sums = new Int32Array((across + 1) * (up + 1));
    for (let u = 0; u < across; u++) {
      for (let v = 0, column = 0; v < up; v++) {
        column += this.inked[u * up + v];
        sums[(u + 1) * (up + 1) + v + 1] = sums[u * (up + 1) + v + 1] + column;
      }
    }
    return sums;
  }

  under([left, bottom, right, top]) {
    this.sums ??= this.summed();
    const { across, up, sums } = this;
    const at = (x, y) => sums[clamp(Math.round(x), 0, across) * (up + 1) + clamp(Math.round(y), 0, up)];
    return at(right, top) - at(left, top) - at(right, bottom) + at(left, bottom);
  }
}

function straddles([[x0, y0], [x1, y1]], line) {
  const [first, second] = line.map(([x, y]) => (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0));
  return first * second < 0;
}

// What is on the panel so far. Labels never cover firm ink, and pay for covering the rest.
export class Sheet {
  constructor(panel, rules) {
    Object.assign(this, { panel, rules, firm: new Ink(panel), soft: new Ink(panel) });
    Object.assign(this, { marks: [], crowd: [], onward: [], leaders: [], taken: [] });
  }

  addDot(point, radius, firm) {
    (firm ? this.firm : this.soft).mark(point, radius);
    (firm ? this.marks : this.crowd).push(point);
  }

  addArrow(origin, tip) {
    for (let step = 0; step <= 300; step++) this.firm.mark(between(origin, tip, step / 300), 1);
    this.addDot(tip, 1, true);
    const length = Math.max(distance(origin, tip), 1e-9);
    this.onward.push({ tip, point: between(origin, tip, 1 + this.rules.onward / length) });
  }

  // Each label has an `anchor`, a `size`, and the direction that it would go `outward` in, unless it names a dot.
  placeAll(labels) {
    for (const { anchor, outward } of labels) if (!outward) this.addDot(anchor, 2.6, true);
    const isInside = ({ anchor }) => anchor.every((at, side) => at >= 0 && at <= this.panel[side]);
    return labels.flatMap((label, rank) => (isInside(label) ? this.place(label, rank) : []));
  }

  place(label, rank) {
    for (const { centre, box, leader, trail } of this.candidates(label, rank).sort((a, b) => a.cost - b.cost)) {
      if (this.meets(box, this.rules.gap)) continue;
      if (leader) {
        const dots = trail.map((point) => [...point, ...point]);
        const crosses = (other) => straddles(leader, other) && straddles(other, leader);
        if (dots.some((dot) => this.meets(dot, 0)) || this.leaders.some(crosses)) continue;
        this.taken.push(...dots);
        this.leaders.push(leader);
      }
      this.taken.push(box);
      return [{ label, centre, leader }];
    }
    return [];
  }

  candidates(label, rank) {
    const { rules } = this;
    const { anchor, size, outward } = label;
    const reaches = !outward && rank >= rules.most_far_led ? rules.reaches.slice(0, 3) : rules.reaches;
    const isApart = (point) => distance(point, anchor) > 1.5;
    const onward = this.onward.filter(({ tip }) => isApart(tip)).map(({ point }) => point);
    const others = [this.marks, outward ? [] : this.crowd].map((points) => points.filter(isApart));
    const angles = Array.from({ length: rules.turns }, (_, turn) => (2 * Math.PI * turn) / rules.turns);
    return reaches.flatMap((reach) => {
      const isNear = (point) => distance(point, anchor) < reach + size[0] + size[1] + rules.clearance;
      const near = [...others, onward].map((points) => points.filter(isNear));
      return angles.flatMap((angle) => this.candidate(label, [Math.cos(angle), Math.sin(angle)], reach, near));
    });
  }

  candidate({ anchor, size, outward, bold }, way, reach, [marks, crowd, onward]) {
    const { rules, panel } = this;
    const led = reach > rules.reaches[0];
    const [start, end] = [2, reach].map((length) => anchor.map((at, side) => at + way[side] * length));
    const centre = end.map((at, side) => at + (clamp(1.5 * way[side], -1, 1) * size[side]) / 2);
    const box = [-0.5, 0.5].flatMap((half) => centre.map((at, side) => at + half * size[side]));
    if (box[0] < 0 || box[1] < 0 || box[2] > panel[0] || box[3] > panel[1] || this.firm.under(box)) return [];
    const gap = (at, side) => Math.max(box[side] - at, at - box[side + 2], 0);
    const within = (points, length) => points.some(([x, y]) => gap(x, 0) ** 2 + gap(y, 1) ** 2 < length ** 2);
    const isPassed = (mark) => {
      const [x, y] = [mark[0] - anchor[0], mark[1] - anchor[1]];
      const along = way[0] * x + way[1] * y;
      return along > rules.berth && along < reach && Math.abs(way[0] * y - way[1] * x) < rules.berth;
    };
    const doubtful =
      within([...marks, ...onward], rules.clearance) || (led ? crowd.some(isPassed) : within(crowd, rules.clearance));
    if (led ? within(marks, rules.berth) || marks.some(isPassed) : doubtful) return [];
    const trail = led ? ALONG_LEADER.map((share) => between(start, end, share)) : [];
    const crossings = trail.slice(3).filter(([x, y]) => this.firm.under([x - 1, y - 1, x + 1, y + 1])).length;
    const liked = outward ? outward.map((at) => at / Math.max(Math.hypot(...outward), 1e-9)) : [0, 1];
    let cost = reach + (1 - way[0] * liked[0] - way[1] * liked[1]) * (outward ? 8 : 1);
    cost += rules.cost_of_rival * doubtful + rules.cost_of_crossing * crossings;
    cost += (rules.cost_of_ink / (bold ? 5 : 1)) * this.soft.under(box);
    return [{ centre, box, leader: led ? [start, end] : null, trail, cost: Math.round(cost * 1e6) }];
  }

  meets(a, gap) {
    return this.taken.some(
      (b) => a[0] < b[2] + 3 * gap && a[2] > b[0] - 3 * gap && a[1] < b[3] + gap && a[3] > b[1] - gap,
    );
  }
}
