// The density of a crowd, as a smooth shade whose contrast follows the zoom.
import { shape } from "./drawing.js";
import { colours, fill, planeName, shared, unpack, words } from "./settings.js";

const DARKEST = 0.6;
const [FADING, GONE] = [30, 60]; // pixels across a cell: past these the grid says nothing of the view

// Each cell's depth, and its column and row from the top left as the plane is shown.
function cellsOf(density, swapped) {
  const last = shared.shade.cells - 1;
  return Array.from(unpack(density.depths, Uint8Array), (depth, at) => {
    const [column, row] = [at % (last + 1), Math.floor(at / (last + 1))];
    return { depth: depth / 255, column: swapped ? last - row : column, row: swapped ? last - column : row };
  });
}

function imageOf(cells, opacityOf) {
  const side = shared.shade.cells;
  const image = new ImageData(side, side);
  const tint = colours.muted.match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));
  for (const { column, row, depth } of cells)
    image.data.set([...tint, 255 * opacityOf(depth)], 4 * (row * side + column));
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas.toDataURL();
}

// Returns the keys to what it drew.
export function drawShade(parent, panel, plane, thinned) {
  const density = thinned.planes[planeName(plane)];
  const swapped = plane[0] > plane[1];
  const [[x, bottom], [right, y]] = [density.lower, density.upper].map((corner) =>
    panel.toPixels(...(swapped ? corner.toReversed() : corner)),
  );
  const [across, down] = [right - x, bottom - y].map((length) => length / shared.shade.cells);
  const strength = DARKEST * Math.min(1, (GONE - Math.min(across, down)) / (GONE - FADING));
  const cells = cellsOf(density, swapped);
  const inView = (start, step, length) => start + step > 0 && start < length;
  const depths = cells
    .filter(
      ({ column, row }) =>
        inView(x + column * across, across, panel.size[0]) && inView(y + row * down, down, panel.size[1]),
    )
    .map((cell) => cell.depth);
  const [least, most] = [Math.min(...depths), Math.max(...depths)];
  if (strength < 0.15 || !(most > least)) return [];
  const opacityOf = (depth) => strength * (Math.max(depth - least, 0) / (most - least)) ** shared.shade.contrast;
  const place = { x, y, width: right - x, height: bottom - y, preserveAspectRatio: "none" };
  shape(parent, "image", { ...place, href: imageOf(cells, opacityOf) });
  const percent = new Intl.NumberFormat(shared.language, { style: "percent", maximumSignificantDigits: 2 });
  return [1, 2 / 3, 1 / 3].map((step) => {
    const depth = least + step * (most - least);
    const share = percent.format(Math.expm1(depth * Math.log1p(density.peak)) / density.peak);
    return { text: fill(words.density, { share }), colour: colours.muted, opacity: opacityOf(depth), shape: "square" };
  });
}
