// Drawing with Plotly, and the figures that never change.
const COLOURS = ["#3577c2", "#d1495b", "#2a9d6f", "#e08a00", "#9268c4", "#0f94a8", "#a5705f", "#c2569b", "#808080"];
const DARK = matchMedia("screen and (prefers-color-scheme: dark)");
const NARROW = matchMedia("(max-width: 599px)");
const TOUCH = matchMedia("(pointer: coarse)").matches;

// Plotly reads a little HTML in its labels.
const label = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
// On a narrow screen, a label is broken into lines of at most that many characters.
const wrapped = (text, width) => (NARROW.matches ? text.match(new RegExp(`.{1,${width}}`, "gsu")).map(label).join("<br>") : label(text));
const axis = (title, more) => ({ title: { text: title, standoff: 8 }, automargin: true, zeroline: false, ...more });
const LEGEND = { orientation: "h", y: 1.02, yanchor: "bottom" };

function theme(dark) {
  const [color, paper, gridcolor] = dark ? ["#e6e9ee", "#14181f", "#333b48"] : ["#1c2430", "#ffffff", "#eeeeee"];
  const layout = { font: { color, size: 12 }, paper_bgcolor: paper, plot_bgcolor: "rgba(0,0,0,0)", colorway: COLOURS };
  return { layout: { ...layout, xaxis: { gridcolor, zerolinecolor: color }, yaxis: { gridcolor, zerolinecolor: color } } };
}

// `saved` is what a download adds to the layout, for what the page says beside the figure.
function draw(id, traces, layout, saved = {}) {
  const figure = byId(id);
  if (!figure) return;
  if (!figure.saved) {
    const svg = async () => {
      const copy = { data: figure.data, layout: { ...figure.layout, template: theme(false), ...figure.saved } };
      const address = await Plotly.toImage(copy, { format: "svg", width: figure.clientWidth, height: figure.clientHeight });
      return decodeURIComponent(address.slice(address.indexOf(",") + 1));
    };
    offerDownloads(figure, id, { SVG: ["svg", svg] });
    DARK.addEventListener("change", () => figure.data && Plotly.relayout(figure, { template: theme(DARK.matches) }));
  }
  figure.saved = saved;
  // On a touch screen, a swipe scrolls the page.
  const common = { margin: { t: 30, r: 10, b: 45, l: 50 }, template: theme(DARK.matches), showlegend: false, dragmode: !TOUCH && "zoom" };
  figure.style.height = `${layout.height}px`;
  const controls = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
  Plotly.react(figure, traces, { ...common, ...layout }, { ...controls, doubleClick: "reset" });
}

// Plotly draws at a fixed size, which a narrower page would crop. With a view box, the page scales it.
addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
});
addEventListener("afterprint", () => document.querySelectorAll(".main-svg").forEach((svg) => svg.removeAttribute("viewBox")));

// Turning a phone changes how labels are broken, and so how high a figure must be.
function drawAtEachWidth(drawIt) {
  drawIt();
  NARROW.addEventListener("change", drawIt);
}

// A row for each detector, so that no name can overprint another.
function dots(id, names, x, xaxis, more = {}) {
  const rows = names.map((_, row) => row);
  const ticktext = names.map((name) => wrapped(name, 22));
  const lines = Math.max(1, ...ticktext.map((text) => text.split("<br>").length));
  const yaxis = axis("", { tickvals: rows, ticktext, range: [rows.length - 0.5, -0.5], fixedrange: true });
  const trace = { x, y: rows, text: names.map(label), mode: "markers", hoverinfo: "x+text", marker: { size: 8 }, ...more };
  draw(id, [trace], { height: 90 + (6 + 16 * lines) * names.length, xaxis, yaxis });
}

drawAtEachWidth(() => {
  if (data.ranks) {
    const error_x = { type: "constant", value: data.ranks.critical / 2, color: COLOURS[0] };
    dots("ranks", data.ranks.names, data.ranks.values, axis("Mean rank"), { error_x });
  }
  dots("accuracy", data.costs.names, data.costs.accuracy, axis(label(data.costs.metric)));
  dots("seconds", data.costs.names, data.costs.seconds, axis("Seconds a series", { type: "log", dtick: 1 }));
});

for (const [id, column] of [["gain-by-parameters", "Trainable parameters"], ["gain-by-time", "Seconds a series"]]) {
  const traces = data.training.Detector.map((name, row) => ({
    x: [data.training[column][row]],
    y: [data.training.Gain[row]],
    name: label(name),
    mode: "markers",
    marker: { size: 10, symbol: Math.floor(row / 3) % 8 },
  }));
  const layout = { xaxis: axis(column, { type: "log" }), yaxis: axis(`Gain in ${label(data.metric.name)}`, { zeroline: true }) };
  draw(id, traces, { ...layout, height: 380 + 10 * traces.length, showlegend: true, legend: LEGEND });
}
