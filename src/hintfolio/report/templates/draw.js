"use strict";
// Dragging zooms with a mouse. On a touch screen it has to scroll the page.
const touch = matchMedia("(pointer: coarse)").matches;

for (const figure of document.querySelectorAll("figure.chart")) {
  const plot = figure.querySelector(".plot");
  const { x, data, layout } = JSON.parse(figure.querySelector("script").textContent);
  layout.font.family = getComputedStyle(plot).fontFamily;
  layout.dragmode = touch ? false : "zoom";
  Plotly.newPlot(plot, data.map((trace) => ({ x, ...trace })), layout, {
    responsive: true,
    displayModeBar: false,
  });
  figure.querySelectorAll(".legend button").forEach((button, entry) => {
    button.addEventListener("click", () => {
      const visible = button.getAttribute("aria-pressed") !== "true";
      const traces = data.flatMap((trace, place) => (trace.meta === entry ? [place] : []));
      button.setAttribute("aria-pressed", visible);
      Plotly.restyle(plot, { visible }, traces);
    });
  });
}
