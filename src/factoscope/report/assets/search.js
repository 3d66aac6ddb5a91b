// Finds points by their own names, and by those of their groups.
import { fill, words } from "./settings.js";

const [EXACT, START, WITHIN] = [3, 2, 1];

// Case, accents, and the shapes of quotes, dashes and spaces make no difference.
function plain(text) {
  return text
    .replace(/[‘’‛ʼ´`′]/g, "'")
    .replace(/[“”„«»]/g, '"')
    .replace(/[\p{Pd}−]/gu, "-")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();
}

// Gives each point its `match`, higher for a closer one, and says whether it is `found`, by name or by group.
export function search(query, points, map) {
  const wanted = plain(query);
  const grade = (text) => {
    const own = wanted && plain(text);
    return own === "" || !own.includes(wanted) ? 0 : own === wanted ? EXACT : own.startsWith(wanted) ? START : WITHIN;
  };
  for (const point of points) {
    point.match = grade(point.name);
    point.found = point.match > 0;
  }
  if (!wanted) return { text: "" };
  const named = points.filter((point) => point.found).sort((a, b) => b.match - a.match);
  const groups = map.colourings
    .filter((each) => each.keys)
    .flatMap((each) => groupsOf(each, points, grade, map.series[0]));
  // A group that is merely like the query does not crowd out a name that is the query.
  const kept = named[0]?.match === EXACT ? groups.filter((group) => group.match === EXACT) : groups;
  for (const point of kept.flatMap((group) => group.members)) point.found = true;
  const matches = [...kept, ...named].sort((a, b) => b.match - a.match);
  const list =
    matches
      .slice(0, 3)
      .map((match) => match.name)
      .join(", ") + (matches.length > 3 ? ", …" : "");
  const sentences = [matches.length ? `${words.found} (${matches.length}) ${list}` : words.notFound];
  const part = map.series.find((series) => series.total > series.names.length);
  if (part && matches[0]?.match !== EXACT) {
    sentences.push(fill(words.partlySearched, { held: part.names.length, total: part.total }));
  }
  return { first: matches[0]?.members ? null : matches[0], text: sentences.join("\n") };
}

function groupsOf({ title, keys, codes, pooled = {} }, points, grade, series) {
  const members = new Map();
  for (const point of points.filter(({ order }) => order === 0)) {
    const level = pooled[point.at] ?? keys[codes[point.at]];
    if (!members.has(level)) members.set(level, []);
    members.get(level).push(point);
  }
  return [...members].flatMap(([level, own]) => {
    const text = level.fullText ?? level;
    const group = `${title}: ${text}`;
    const match = grade(group) === EXACT ? EXACT : grade(text);
    const count = level.size ?? own.length;
    const isCounted =
      series.crowd &&
      series.total === (level.size ? keys.reduce((sum, key) => sum + key.size, 0) : series.names.length);
    return match ? [{ name: isCounted ? fill(words.groupSize, { group, count }) : group, match, members: own }] : [];
  });
}
