
// Two fingers pinch. One finger, sideways, picks a stretch of the whole chart or slides a zoomed one.
// Up and down is left to the browser, which scrolls the page.
function followFingers(chart) {
  const SHORTEST_DRAG = 24; // pixels; less is a tap, which shows the values
  const fingers = new Map(); // by pointer: where it is, in pixels, and the value that it took hold of
  const stretch = Object.assign(document.createElement("div"), { className: "stretch" });
  let picking = false;
  const area = () => chart.plot.querySelector(".nsewdrag").getBoundingClientRect();
  const perPixel = () => (chart.view[1] - chart.view[0]) / area().width;
  const valueAt = (x) => chart.view[0] + (x - area().left) * perPixel();
  const takeHold = () => fingers.forEach((finger) => (finger.held = valueAt((finger.start = finger.x))));

  chart.plot.addEventListener("pointerdown", (event) => {
    fingers.set(event.pointerId, { x: event.clientX });
    chart.plot.setPointerCapture(event.pointerId);
    picking = fingers.size === 1 && chart.view[1] - chart.view[0] > 0.999 * (chart.whole[1] - chart.whole[0]);
    stretch.remove();
    takeHold();
  });

  chart.plot.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    fingers.get(event.pointerId).x = event.clientX;
    const [one, other] = fingers.values();
    if (picking) {
      stretch.style.left = `${Math.min(one.start, one.x) - chart.plot.getBoundingClientRect().left}px`;
      stretch.style.width = `${Math.abs(one.x - one.start)}px`;
      chart.plot.append(stretch);
      return;
    }
    const scale = other ? (other.held - one.held) / (other.x - one.x) : perPixel();
    const { left, width } = area();
    const from = one.held - (one.x - left) * scale;
    if (scale > 0 && scale < Infinity) chart.show([from, from + width * scale]);
  });

  const lift = (event) => {
    const finger = fingers.get(event.pointerId);
    if (!fingers.delete(event.pointerId)) return;
    stretch.remove();
    if (!picking) chart.zoom(chart.view);
    else if (event.type === "pointerup" && Math.abs(finger.x - finger.start) > SHORTEST_DRAG) {
      chart.zoom([finger.held, valueAt(finger.x)].sort((a, b) => a - b));
    }
    takeHold();
  };
  chart.plot.addEventListener("pointerup", lift);
  chart.plot.addEventListener("pointercancel", lift);
}

if (TOUCH) charts.filter((chart) => chart.zooms).forEach(followFingers);
