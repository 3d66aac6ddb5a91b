// What Python wrote into the page, and how numbers and sentences read in its language.
export const shared = JSON.parse(document.getElementById("settings").textContent);
export const { colours, limits, words } = shared;

export function unpack(text, Kind = Float32Array) {
  return text && new Kind(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

for (const entry of shared.store) {
  for (const table of ["coordinates", "cos2", "contributions"])
    entry[table] &&= entry[table].map((axis) => unpack(axis));
  entry.values &&= unpack(entry.values);
  entry.codes &&= unpack(entry.codes, Uint8Array);
}

export function fill(sentence, fields) {
  return sentence.replace(/\{(\w+)\}/g, (_, name) => fields[name].toLocaleString(shared.language));
}

export function numberText(value, digits = 12) {
  const text = String(Number(value.toPrecision(digits))).replace(/^-/, "−");
  return shared.language === "en" ? text : text.replace(".", ",");
}

// Planes are stored once, under their axes in rising order.
export function planeName(plane) {
  return plane.toSorted().join();
}

document.documentElement.classList.add("scripted");
