
// The symbol that the reader picks. Its series are packed by `_packed` in symbol_section.py.
function unpacked({ middle, step, codes }) {
  const bytes = new DataView(Uint8Array.from(atob(codes), (letter) => letter.charCodeAt(0)).buffer);
  return Array.from({ length: bytes.byteLength / 2 }, (_, place) => {
    const code = bytes.getInt16(2 * place, true);
    return code === -32768 ? null : middle + step * code;
  });
}

for (const picker of document.querySelectorAll(".picker")) {
  const series = JSON.parse(picker.querySelector("script").textContent);
  const [priceChart, holdingChart] = charts.filter((chart) => picker.contains(chart.figure));
  const list = picker.querySelector("select");
  const pick = () => {
    const place = list.selectedIndex;
    const prices = unpacked(series.log_prices[place]).map((log) => (log === null ? null : Math.exp(log)));
    const held = unpacked(series.holdings[place]);
    // A holding colours the line from its own bar to the next.
    const marked = (side) =>
      prices.map((price, bar) => ([held[bar], held[bar - 1]].some((h) => Math.sign(h) === side) ? price : null));
    Plotly.restyle(priceChart.plot, { y: [prices, marked(1), marked(-1)] });
    Plotly.restyle(holdingChart.plot, { y: [held] });
    const listed = priceChart.places.filter((_, bar) => prices[bar] !== null);
    if (listed.length > 1) priceChart.whole = holdingChart.whole = [listed[0], listed.at(-1)];
    if (priceChart.zooms) priceChart.zoom(priceChart.whole);
    for (const part of picker.querySelectorAll("[data-symbols]")) {
      part.hidden = !part.dataset.symbols.split(" ").includes(String(place));
    }
  };
  list.addEventListener("change", pick);
  pick();
}
