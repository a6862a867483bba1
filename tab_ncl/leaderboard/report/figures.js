// Drawing with Plotly, and the figures that never change.
const BLUE = "#2563a8";
const COLOURS = ["#2563a8", "#d1495b", "#2a9d6f", "#e08a00", "#7b52ab", "#00798c", "#8c564b", "#c2569b", "#555555"];

// Plotly reads a little HTML in its labels.
const label = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const axis = (title, more) => ({ title: { text: title, standoff: 8 }, automargin: true, zeroline: false, ...more });
const LEGEND = { orientation: "h", y: 1.02, yanchor: "bottom" };

function draw(id, traces, layout) {
  const figure = byId(id);
  if (!figure) return;
  if (!figure.data) {
    const svg = async () => {
      const address = await Plotly.toImage(figure, { format: "svg", width: null, height: null });
      return decodeURIComponent(address.slice(address.indexOf(",") + 1));
    };
    offerDownloads(figure, id, { SVG: ["svg", svg] });
  }
  const common = { margin: { t: 30, r: 10, b: 45, l: 50 }, font: { size: 12 }, colorway: COLOURS, showlegend: false };
  figure.style.height = `${layout.height}px`;
  const buttons = [["zoom2d", "pan2d", "resetScale2d"]];
  Plotly.react(figure, traces, { ...common, ...layout }, { responsive: true, displaylogo: false, modeBarButtons: buttons });
}

// A row for each detector, so that no name can overprint another.
function dots(id, names, x, xaxis, more = {}) {
  const rows = names.map((_, row) => row);
  const narrow = innerWidth < 600;
  const ticktext = names.map((name) => (narrow ? name.match(/.{1,22}/gs).map(label).join("<br>") : label(name)));
  const yaxis = axis("", { tickvals: rows, ticktext, range: [rows.length - 0.5, -0.5], fixedrange: true });
  const trace = { x, y: rows, text: names.map(label), mode: "markers", hoverinfo: "x+text", marker: { size: 8 }, ...more };
  draw(id, [trace], { height: 90 + (narrow ? 36 : 22) * names.length, xaxis, yaxis });
}

if (data.ranks) {
  const error_x = { type: "constant", value: data.ranks.critical / 2, color: BLUE };
  dots("ranks", data.ranks.names, data.ranks.values, axis("Mean rank"), { error_x });
}
dots("accuracy", data.costs.names, data.costs.accuracy, axis("VUS-PR"));
dots("seconds", data.costs.names, data.costs.seconds, axis("Seconds a series", { type: "log", dtick: 1 }));

for (const [id, column] of [["gain-by-parameters", "Trainable parameters"], ["gain-by-time", "Seconds to fit"]]) {
  const traces = data.training.Detector.map((name, row) => ({
    x: [data.training[column][row]],
    y: [data.training.Gain[row]],
    name: label(name),
    mode: "markers",
    marker: { size: 10, symbol: Math.floor(row / 3) % 8 },
  }));
  const layout = { xaxis: axis(column, { type: "log" }), yaxis: axis("Gain in VUS-PR", { zeroline: true }) };
  draw(id, traces, { ...layout, height: 380 + 10 * traces.length, showlegend: true, legend: LEGEND });
}
