// Tables as CSV and figures as SVG, in files named for the report and for what they show.
function fileName(subject, extension) {
  const report = decodeURIComponent(location.pathname).match(/([^/]+)\.html?$/)?.[1] ?? document.title;
  const slug = (text) =>
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60);
  return `${[report, subject].map(slug).filter(Boolean).join("-")}.${extension}`;
}

function download(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A French Excel expects semicolons, since its decimal mark is the comma.
const [separator, decimalMark] = document.documentElement.lang === "fr" ? ";," : ",.";

function csvField(cell) {
  if (cell.dataset.value) return cell.dataset.value.replace(".", decimalMark);
  // A leading apostrophe keeps a spreadsheet from running text as a formula.
  return `"${cell.textContent.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
}

for (const button of document.querySelectorAll("[data-csv]")) {
  button.addEventListener("click", () => {
    const table = button.closest(".table");
    const lines = [...table.querySelectorAll("tr")].map((row) => [...row.cells].map(csvField).join(separator));
    download(fileName(table.querySelector("h3").textContent, "csv"), "text/csv", `\ufeff${lines.join("\r\n")}\r\n`);
  });
}

for (const button of document.querySelectorAll("[data-svg]")) {
  button.addEventListener("click", () => {
    const svg = button.closest("figure").querySelector("svg").cloneNode(true);
    svg.setAttribute("width", svg.viewBox.baseVal.width);
    svg.setAttribute("height", svg.viewBox.baseVal.height);
    download(
      fileName(svg.dataset.name ?? svg.ariaLabel, "svg"),
      "image/svg+xml",
      new XMLSerializer().serializeToString(svg),
    );
  });
}
