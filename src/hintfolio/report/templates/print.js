
// A browser lays the page out for paper without waiting for a redraw, and leaves closed folds shut.
const PAPER_WIDTH = 700; // pixels: A4 within the margins. Other papers scale the drawing.
let folded = [];

addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((fold) => (fold.open = true));
  for (const chart of charts) {
    chart.printing = true;
    chart.resize(PAPER_WIDTH);
    const box = `0 0 ${PAPER_WIDTH} ${chart.plot.layout.height}`;
    chart.plot.querySelectorAll(".main-svg").forEach((svg) => svg.setAttribute("viewBox", box));
  }
});

addEventListener("afterprint", () => {
  folded.forEach((fold) => (fold.open = false));
  for (const chart of charts) {
    chart.plot.querySelectorAll(".main-svg").forEach((svg) => svg.removeAttribute("viewBox"));
    chart.printing = false;
    chart.resize(chart.plot.clientWidth);
  }
});
