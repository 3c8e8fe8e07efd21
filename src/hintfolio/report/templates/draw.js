"use strict";
// One chart. Only its horizontal axis is zoomed: the vertical one is fitted to whatever is in view.
const YEAR = 365.25 * 864e5;
const TOUCH = matchMedia("(pointer: coarse)").matches;

class Chart {
  constructor(figure) {
    const { x, data, layout } = JSON.parse(figure.querySelector("script").textContent);
    this.figure = figure;
    this.plot = figure.querySelector(".plot");
    this.dated = layout.xaxis.type === "date";
    this.zooms = !layout.xaxis.fixedrange && x.length > 1;
    this.fitsHeight = this.zooms && !layout.yaxis.range;
    this.places = x.map((place) => this.number(place));
    this.whole = this.view = [this.places[0], this.places.at(-1)];
    layout.font.family = getComputedStyle(this.plot).fontFamily;
    layout.width = this.plot.clientWidth;
    // Plotly's own dragging would stop a finger from scrolling the page: see touch.js.
    layout.dragmode = TOUCH ? false : "zoom";
    const traces = data.map((trace) => ({ x, ...trace }));
    Plotly.newPlot(this.plot, traces, layout, { displayModeBar: false, doubleClick: false, showTips: false });
    new ResizeObserver(() => this.printing || this.resize(this.plot.clientWidth)).observe(this.plot);
    figure.querySelectorAll(".legend button").forEach((button, entry) => {
      button.addEventListener("click", () => this.toggle(button, entry));
    });
    if (!this.zooms) return;
    this.show(this.whole);
    this.addSpans();
    // Plotly takes the two fingers of a pinch for a double click.
    if (!TOUCH) this.plot.on("plotly_doubleclick", () => this.zoom(this.whole));
    this.plot.on("plotly_relayout", (change) => {
      // Only a drag names the two ends one by one.
      if ("xaxis.range[0]" in change) this.zoom(this.plot.layout.xaxis.range.map((end) => this.number(end)));
    });
  }

  // Times are text on the market's clock. They are read as UTC, so that the reader's zone moves nothing.
  number(place) {
    return this.dated ? Date.parse(place.replace(" ", "T") + (place.length > 10 ? "Z" : "")) : place;
  }

  // The dated charts of a section zoom together.
  zoom(view) {
    const section = this.figure.closest("section");
    const follows = (chart) => this.dated && chart.dated && chart.zooms && section?.contains(chart.figure);
    charts.filter((chart) => chart === this || follows(chart)).forEach((chart) => chart.show(view));
  }

  show([from, to] = this.view) {
    const [first, last] = this.whole;
    const width = Math.min(Math.max(to - from, (2 * (last - first)) / this.places.length), last - first);
    from = Math.min(Math.max(from, first), last - width);
    this.view = [from, from + width];
    const range = this.view.map((end) => (this.dated ? new Date(end).toISOString().slice(0, -1) : end));
    Plotly.relayout(this.plot, { "xaxis.range": range, ...(this.fitsHeight ? this.fittedHeight() : {}) });
  }

  fittedHeight() {
    const { data, layout } = this.plot;
    const log = layout.yaxis.type === "log";
    // One point beyond each end, as the line to it is partly in view.
    const start = this.places.findLastIndex((place) => place <= this.view[0]);
    const stop = this.places.findIndex((place) => place >= this.view[1]) + 1 || undefined;
    const values = data
      .filter((trace) => trace.visible !== false)
      .flatMap((trace) => trace.y.slice(start, stop))
      .concat(layout.shapes?.flatMap((shape) => (shape.yref === "y" ? [shape.y0, shape.y1] : [])) ?? [])
      .concat(layout.yaxis.rangemode === "tozero" ? [0] : [])
      .filter((value) => value !== null && (!log || value > 0))
      .map((value) => (log ? Math.log10(value) : value));
    if (!values.length) return {};
    const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    const room = 0.05 * (high - low) || 0.01;
    const range = [low - room, high + room];
    return { "yaxis.range": range, ...(log ? logTicks(range) : {}) };
  }

  resize(width) {
    if (width && width !== this.plot.layout.width) Plotly.relayout(this.plot, { width });
  }

  toggle(button, entry) {
    const visible = button.getAttribute("aria-pressed") !== "true";
    const traces = this.plot.data.flatMap((trace, place) => (trace.meta === entry ? [place] : []));
    button.setAttribute("aria-pressed", visible);
    Plotly.restyle(this.plot, { visible }, traces);
    if (this.zooms) this.show();
  }

  // Buttons for the latest years and for everything, on the first dated chart of a section.
  addSpans() {
    if (this.dated && this.figure.closest("section")?.querySelector(".spans.dated")) return;
    const [first, last] = this.whole;
    const spans = this.figure.querySelector(".spans");
    const years = this.dated ? [1, 5].filter((count) => 1.2 * count * YEAR < last - first) : [];
    spans.classList.toggle("dated", this.dated);
    for (const [label, length] of [...years.map((count) => [`${count}y`, count * YEAR]), ["All", last - first]]) {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
      button.addEventListener("click", () => this.zoom([this.whole[1] - length, this.whole[1]]));
      spans.append(button);
    }
  }
}

// Round numbers, written in full: plotly's own would label 20 and 0.2 both as a small 2.
function logTicks([low, high]) {
  const decades = high - low;
  let values = [];
  if (decades < 0.9) {
    const rough = (10 ** high - 10 ** low) / 7;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
    for (let count = Math.ceil(10 ** low / step); count * step <= 10 ** high; count++) values.push(count * step);
  } else {
    for (let power = Math.floor(low); power <= high; power += Math.ceil(decades / 7)) {
      values.push(...(decades > 3 ? [1] : [1, 2, 5]).map((times) => times * 10 ** power));
    }
  }
  values = values.map((value) => Number(value.toPrecision(10)));
  const write = (value) =>
    Math.abs(Math.log10(value)) > 7 ? value.toExponential() : value.toLocaleString("en", { maximumSignificantDigits: 10 });
  return { "yaxis.tickvals": values, "yaxis.ticktext": values.map(write) };
}

const charts = [...document.querySelectorAll("figure.chart")].map((figure) => new Chart(figure));
