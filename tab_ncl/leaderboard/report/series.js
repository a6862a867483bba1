// The table of series, and the trace of the one that is open.
const traces = new Map(Object.entries(data.traces));
const boxes = data.detectors.map((_, index) => element("input", { type: "checkbox", checked: index < Math.min(3, data.ownCount) }));
const chosen = () => data.detectors.filter((_, index) => boxes[index].checked);
let openName = data.series.find((name) => traces.has(name));

function unpacked({ start, width, low, span, levels }) {
  const y = Array.from(atob(levels), (level) => low + (span * level.charCodeAt(0)) / 255);
  return { y, x: y.map((_, point) => start + (width > 1 ? (Math.floor(point / 2) + 0.5) * width : point)) };
}

function showTrace() {
  const trace = traces.get(openName);
  byId("trace-title").textContent = openName ?? "";
  byId("trace").hidden = !trace;
  if (!trace) {
    byId("trace-note").textContent = openName ? "This report does not hold that series." : "";
    return;
  }
  const names = chosen().map(([name]) => name);
  const stored = names.filter((name) => Object.hasOwn(trace.scores, name));
  const lines = [...Object.entries(trace.channels), ...stored.map((name) => [name, trace.scores[name]])];
  const [width, channels] = [Math.max(...lines.map(([, line]) => line.width)), Object.keys(trace.channels).length];
  byId("trace-note").textContent = [
    "Grey is the training part, and red marks the labelled anomalies. Drag to zoom, and double-click to zoom out.",
    "Values are rounded to 256 levels.",
    width > 1 && `The ${trace.rows.toLocaleString("en")} rows are thinned to the lowest and highest of up to ${width}.`,
    trace.channelCount > channels && `Of ${trace.channelCount} channels, the ${channels} with most distinct values are shown.`,
    trace.eventsMerged && "Labels that lie close together are merged.",
    stored.length < names.length && `No scores are stored for ${names.filter((name) => !stored.includes(name)).join(", ")}.`,
  ].filter(Boolean).join(" ");
  const band = (fillcolor, spans) => ({
    x: spans.flatMap(([start, end]) => [start - 0.5, start - 0.5, end - 0.5, end - 0.5, null]),
    y: spans.flatMap(() => [0, 1, 1, 0, null]),
    ...{ fill: "toself", fillcolor, line: { color: fillcolor, width: 1 }, mode: "lines", hoverinfo: "skip" },
  });
  const layout = {
    height: 80 + 120 * lines.length,
    xaxis: axis("Row", { range: [0, trace.rows] }),
    yaxis: { visible: false, range: [0, 1], fixedrange: true },
    annotations: [],
    plot_bgcolor: "rgba(0,0,0,0)",
    uirevision: openName,
  };
  const panels = lines.map(([name, line], index) => {
    const top = 1 - (index + 0.18) / lines.length;
    layout[`yaxis${index + 2}`] = { domain: [Math.max(0, 1 - (index + 0.97) / lines.length), top], fixedrange: true, nticks: 4 };
    layout.annotations.push({ text: label(name), xref: "paper", yref: "paper", x: 0, y: top, yanchor: "bottom", showarrow: false });
    const style = { width: 1, color: index < channels ? "#333333" : COLOURS[(index - channels) % COLOURS.length] };
    return { ...unpacked(line), yaxis: `y${index + 2}`, mode: "lines", line: style, hoverinfo: "x+y" };
  });
  const bands = [band("rgba(120,120,120,0.2)", [[0, trace.training]]), band("rgba(209,73,91,0.3)", trace.events)];
  draw("trace", [...bands, ...panels], layout);
}

function openSeries(name) {
  openName = name;
  showTrace();
  byId("trace-title").focus();
  byId("trace").scrollIntoView({ block: "nearest" });
}

function search() {
  const [wanted, rows] = [byId("search").value.trim().toLowerCase(), [...byId("series").tBodies[0].rows]];
  for (const row of rows) row.hidden = !`${cellText(row.cells[0])} ${cellText(row.cells[1])}`.toLowerCase().includes(wanted);
  byId("found").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} series`;
}

function showChosen() {
  const detectors = chosen();
  const rows = data.series.map((name, index) => [
    element("button", { onclick: () => openSeries(name) }, name),
    data.datasets[index],
    ...detectors.map(([, figures]) => [figures[index], 4]),
  ]);
  fillTable(byId("series"), ["Series", "Dataset", ...detectors.map(([name]) => name)], rows);
  search();
  showTrace();
  const distributions = new Map(data.distributions);
  const curves = detectors.filter(([name]) => distributions.has(name)).map(([name]) => {
    const y = distributions.get(name);
    return { x: y.map((_, bin) => (100 * (bin + 0.5)) / y.length), y, name: label(name), mode: "lines+markers" };
  });
  const axes = { xaxis: axis("Percentile among normal scores"), yaxis: axis("Share of anomalous rows", { tickformat: ".0%" }) };
  draw("distributions", curves, { ...axes, height: 340, showlegend: true, legend: LEGEND });
}

const choices = boxes.map((box, index) => element("label", {}, box, ` ${data.detectors[index][0]}`));
byId("chosen").append(...choices.slice(0, data.ownCount));
if (choices.length > data.ownCount) {
  byId("chosen").append(element("details", {}, element("summary", {}, "Published entries"), ...choices.slice(data.ownCount)));
}
byId("chosen").onchange = showChosen;
byId("search").oninput = search;
showChosen();
