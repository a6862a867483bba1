// The trace of the series that is open, and zooming into it.
const traces = new Map(Object.entries(data.traces));
let openName = data.series.find((name) => traces.has(name));
let drawnName;

function unpacked({ start, width, low, knots, levels }) {
  const y = Array.from(atob(levels), (level) => {
    const place = (level.charCodeAt(0) / 255) * (knots.length - 1);
    const [below, above] = [knots[Math.floor(place)], knots[Math.ceil(place)]];
    return low + below + (above - below) * (place % 1);
  });
  return { y, x: y.map((_, point) => start + (width > 1 ? (Math.floor(point / 2) + 0.5) * width : point)) };
}

// Each panel fits what is in view.
function fitPanels() {
  const { data: drawn, layout } = byId("trace");
  const [from, to] = layout.xaxis.range;
  const ranges = drawn.filter((line) => line.yaxis).flatMap(({ x, y, yaxis }) => {
    const seen = y.filter((_, point) => (x[point + 2] ?? x[point]) >= from && (x[point - 2] ?? x[point]) <= to);
    const [low, high] = [Math.min(...seen), Math.max(...seen)];
    const margin = 0.05 * (high - low || 1);
    return seen.length ? [[`yaxis${yaxis.slice(1)}.range`, [low - margin, high + margin]]] : [];
  });
  Plotly.relayout("trace", Object.fromEntries(ranges));
}

function showTrace(names) {
  const [trace, figure] = [traces.get(openName), byId("trace")];
  figure.hidden = byId("trace-keys").hidden = !trace;
  if (!trace) return;
  byId("trace-title").textContent = openName;
  const stored = names.filter((name) => Object.hasOwn(trace.scores, name));
  const lines = [...Object.entries(trace.channels), ...stored.map((name) => [name, trace.scores[name]])];
  const [width, channels] = [Math.max(...lines.map(([, line]) => line.width)), Object.keys(trace.channels).length];
  byId("trace-note").textContent = [
    "Grey is the training part, and red marks the labelled anomalies. Drag to zoom, and double-click to zoom out;",
    "or use the buttons, or the keys +, -, 0 and the arrows. Values are rounded to 256 levels.",
    width > 1 && `The ${trace.rows.toLocaleString("en")} rows are thinned to the lowest and highest of up to ${width}.`,
    trace.channelCount > channels && `Of ${trace.channelCount} channels, the ${channels} with most distinct values are shown.`,
    trace.eventsMerged && "Labels that lie close together are merged.",
    stored.length < names.length && `No scores are stored for ${names.filter((name) => !stored.includes(name)).join(", ")}.`,
  ].filter(Boolean).join(" ");
  const band = (name, fillcolor, spans) => ({
    x: spans.flatMap(([start, end]) => [start - 0.5, start - 0.5, end - 0.5, end - 0.5, null]),
    y: spans.flatMap(() => [0, 1, 1, 0, null]),
    ...{ name, fill: "toself", fillcolor, line: { color: fillcolor, width: 1 }, mode: "lines", hoverinfo: "skip" },
  });
  const layout = {
    height: 80 + 120 * lines.length,
    xaxis: axis("Row", { range: [0, trace.rows] }),
    yaxis: { visible: false, range: [0, 1], fixedrange: true },
    annotations: [],
  };
  const panels = lines.map(([name, line], index) => {
    const top = 1 - (index + 0.18) / lines.length;
    layout[`yaxis${index + 2}`] = { domain: [Math.max(0, 1 - (index + 0.97) / lines.length), top], fixedrange: true, nticks: 4 };
    layout.annotations.push({ text: label(name), xref: "paper", yref: "paper", x: 0, y: top, yanchor: "bottom", showarrow: false });
    const style = { width: 1, color: index < channels ? COLOURS.at(-1) : COLOURS[(index - channels) % COLOURS.length] };
    return { ...unpacked(line), yaxis: `y${index + 2}`, mode: "lines", line: style, hoverinfo: "x+y", showlegend: false };
  });
  const bands = [
    band("training part", "rgba(120,120,120,0.2)", [[0, trace.training]]),
    band("labelled anomaly", "rgba(209,73,91,0.3)", trace.events),
  ];
  const view = drawnName === openName && figure.layout.xaxis.range;
  const margin = { t: 70, r: 10, b: 45, l: 50 };
  Plotly.purge(figure); // or a double-click would go back to the range of the series before
  draw("trace", [...bands, ...panels], layout, { title: { text: label(openName), y: 0.99 }, showlegend: true, legend: LEGEND, margin });
  drawnName = openName;
  figure.on("plotly_relayout", (change) => Object.keys(change).some((key) => key.startsWith("xaxis")) && fitPanels());
  if (view) Plotly.relayout(figure, { "xaxis.range": view });
}

function moveView(factor, shift) {
  const [[from, to], { rows }] = [byId("trace").layout.xaxis.range, traces.get(openName)];
  const length = Math.min(Math.max((to - from) * factor, 8), rows);
  const start = Math.min(Math.max((from + to - length) / 2 + shift * length, 0), rows - length);
  Plotly.relayout("trace", { "xaxis.range": [start, start + length] });
}

const MOVES = [
  { keys: ["+", "="], mark: "+", name: "Zoom in", by: [0.5, 0] },
  { keys: ["-"], mark: "−", name: "Zoom out", by: [2, 0] },
  { keys: ["ArrowLeft"], mark: "←", name: "Earlier rows", by: [1, -0.25] },
  { keys: ["ArrowRight"], mark: "→", name: "Later rows", by: [1, 0.25] },
  { keys: ["0"], mark: "All", name: "All rows", by: [Infinity, 0] },
];
byId("trace-keys").append(...MOVES.map(({ mark, name, by }) => element("button", { ariaLabel: name, onclick: () => moveView(...by) }, mark)));
byId("trace").onkeydown = byId("trace-title").onkeydown = (event) => {
  const move = MOVES.find(({ keys }) => keys.includes(event.key));
  if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  moveView(...move.by);
};
