// How a map answers to its controls, the pointer, fingers and the keyboard.
export function listen(live) {
  listenToControls(live);
  listenToPointers(live);
  live.stage.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && press(live, event)) event.preventDefault();
  });
  addEventListener("resize", () => live.stage.clientWidth && live.stage.clientWidth !== live.width && live.draw());
}

function listenToControls(live) {
  let before = live.plane;
  for (const [side, name] of live.control("x") ? ["x", "y"].entries() : []) {
    live.control(name).addEventListener("change", () => {
      // Choosing the axis that the other side shows swaps the two.
      if (live.plane[0] === live.plane[1]) live.control(side ? "x" : "y").value = before[side];
      before = live.plane;
      live.restart();
    });
  }
  live.control("colour")?.addEventListener("change", () => live.refresh());
  live.control("search").addEventListener("input", () => live.restart());
  for (const button of live.figure.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => live.zoomToward(Number(button.dataset.zoom)));
  }
}

function listenToPointers(live) {
  const { stage } = live;
  const down = new Map();
  const centre = () => [0, 1].map((side) => [...down.values()].reduce((sum, at) => sum + at[side], 0) / down.size);
  const spread = () => {
    const [first, second = first] = down.values();
    return Math.hypot(first[0] - second[0], first[1] - second[1]) || 1;
  };
  stage.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    // Redrawing removes the element under the pointer, whose events would go with it.
    stage.setPointerCapture(event.pointerId);
    down.set(event.pointerId, live.pointer(event));
    live.show(live.nearest(live.pointer(event)));
  });
  stage.addEventListener("pointermove", (event) => {
    const isHeld = down.has(event.pointerId);
    if (!isHeld || (down.size === 1 && live.zoom === 1)) return live.show(live.nearest(live.pointer(event)));
    const [from, apart] = [centre(), spread()];
    down.set(event.pointerId, live.pointer(event));
    live.move(spread() / apart, from, centre());
  });
  for (const end of ["pointerup", "pointercancel"])
    stage.addEventListener(end, (event) => down.delete(event.pointerId));
  // One finger scrolls the page past a whole map, and two are the map's own.
  stage.addEventListener(
    "touchstart",
    (event) => event.touches.length > 1 && event.cancelable && event.preventDefault(),
    { passive: false },
  );
  stage.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && live.show(live.match));
  stage.addEventListener("blur", () => live.show(live.match));
  stage.addEventListener("dblclick", (event) => live.move(2, live.pointer(event)));
  const roll = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    live.move(event.deltaY < 0 ? 1.25 : 0.8, live.pointer(event));
  };
  stage.addEventListener("wheel", roll, { passive: false });
}

// Returns whether the key was the map's.
function press(live, { key, shiftKey }) {
  const [x, y] = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[key] ?? [];
  const factor = { "+": 1.6, "=": 1.6, "-": 1 / 1.6, 0: 0 }[key];
  const listed = live.visible.filter((point) => point.found || !live.searching).sort((a, b) => b.match - a.match);
  if (factor !== undefined) live.zoomToward(factor, live.current);
  else if (key === "Escape") live.show(null);
  else if (x !== undefined && shiftKey) live.move(1, [0, 0], [60 * x, 60 * y]);
  else if (x) live.show(listed[(listed.indexOf(live.current) - x + listed.length) % listed.length]);
  else return false;
  return true;
}
