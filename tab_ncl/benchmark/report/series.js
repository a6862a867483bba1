// The table of series, and the choice of detectors for it.
const boxes = data.detectors.map((_, index) => element("input", { type: "checkbox", autocomplete: "off", checked: index < Math.min(3, data.ownCount) }));
const chosen = () => data.detectors.filter((_, index) => boxes[index].checked);

function openSeries(name) {
  openName = name;
  showTrace(chosen().map(([name]) => name));
  byId("trace-title").focus({ preventScroll: true });
  byId("trace-title").scrollIntoView({ block: "start" });
}

// Opens a series with just those detectors.
function openWith(name, places) {
  boxes.forEach((box, index) => (box.checked = places.includes(index)));
  showChosen();
  openSeries(name);
}

function search() {
  const [wanted, rows] = [byId("search").value.trim().toLowerCase(), [...byId("series").tBodies[0].rows]];
  for (const row of rows) row.hidden = !`${cellText(row.cells[0])} ${cellText(row.cells[1])}`.toLowerCase().includes(wanted);
  byId("found").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} series`;
}

function showChosen() {
  const detectors = chosen();
  const rows = data.series.map((name, index) => [
    traces.has(name) ? element("button", { onclick: () => openSeries(name) }, name) : name,
    data.datasets[index],
    ...detectors.map(([, figures]) => [figures[index], 4]),
  ]);
  fillTable(byId("series"), ["Series", "Dataset", ...detectors.map(([name]) => name)], rows);
  search();
  showTrace(detectors.map(([name]) => name));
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
