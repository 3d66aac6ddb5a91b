// Tables that sort and unfold, and tables and charts that fit a narrow screen or say that they do not.
import { shared } from "./settings.js";

// A label may be a number too, such as a year or a dose.
function numberIn(cell) {
  return cell.textContent.trim() ? Number(cell.dataset.value ?? cell.textContent.replace("−", "-")) : Number.NaN;
}

function sortRows(table, heading) {
  const rows = [...table.tBodies[0].rows];
  const cellOf = (row) => row.cells[heading.cellIndex];
  const orders = rows.some((row) => cellOf(row).dataset.value)
    ? ["descending", "ascending"]
    : ["ascending", "descending"];
  const order = orders[Number(heading.getAttribute("aria-sort") === orders[0])];
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const collator = new Intl.Collator(shared.language, { numeric: true });
  const compare = (a, b) => {
    const [x, y] = [a, b].map(numberIn);
    return Number.isNaN(x) - Number.isNaN(y) || x - y || collator.compare(a.textContent, b.textContent);
  };
  rows.sort((first, second) => {
    const [a, b] = [first, second].map(cellOf);
    return !a.textContent - !b.textContent || (order === "ascending" ? compare(a, b) : compare(b, a));
  });
  table.tBodies[0].append(...rows);
}

for (const heading of document.querySelectorAll("thead th")) {
  const title = heading.closest("thead").dataset.hint;
  heading.replaceChildren(
    Object.assign(document.createElement("button"), { type: "button", title, textContent: heading.textContent }),
  );
  heading.addEventListener("click", () => sortRows(heading.closest("table"), heading));
}

for (const button of document.querySelectorAll("[data-unfold]")) {
  const toggle = () => {
    const folded = button.closest(".table").classList.toggle("folded");
    button.textContent = folded ? button.dataset.unfold : button.dataset.fold;
    button.ariaExpanded = !folded;
  };
  button.addEventListener("click", toggle);
  toggle();
}

// Python drew some charts a second time, narrower, so that their type need not shrink.
const phone = matchMedia("screen and (max-width: 30rem)");
for (const template of document.querySelectorAll("figure template")) {
  const figure = template.closest("figure");
  const wide = [figure.querySelector("svg"), figure.style.getPropertyValue("--width")];
  const narrow = [template.content.firstElementChild, template.dataset.width];
  const choose = () => {
    const [svg, width] = phone.matches ? narrow : wide;
    figure.querySelector(".stage").replaceChildren(svg);
    figure.style.setProperty("--width", width);
  };
  phone.addEventListener("change", choose);
  choose();
}

for (const hint of document.querySelectorAll(".sideways")) {
  const frame = hint.parentElement.querySelector(".scroll, .stage");
  new ResizeObserver(() => {
    hint.hidden = frame.scrollWidth <= frame.clientWidth + 1;
  }).observe(frame);
}
