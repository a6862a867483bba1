// Any of the detectors against another, by dataset and by series. The figures come from pairs.py.
function pairRows(first, second) {
  const stored = data.pairs[`${Math.min(first, second)} ${Math.max(first, second)}`] ?? [];
  return stored.map(([dataset, ...whole]) => {
    const [count, a, b, gain, low, high, wins, losses, p, holm] = whole.map((figure) => (figure ?? NaN) / data.unit);
    const figures = first < second ? [a, b, gain, low, high] : [b, a, -gain, -high, -low];
    const counts = first < second ? [wins, losses] : [losses, wins];
    return [dataset, [count, 0], ...figures.map((each) => [each, 4]), ...counts.map((each) => [each, 0]), [p, 4], [holm, 4]];
  });
}

const pairPlaces = () => ["first", "second"].map((id) => byId(id).selectedIndex);

function showPair() {
  const places = pairPlaces();
  const [[firstName, first], [secondName, second]] = places.map((place) => data.detectors[place]);
  const headings = ["Dataset", "Series", firstName, secondName, "Gain", "95% from", "to", "Wins", "Losses", "p", "p (Holm)"];
  fillTable(byId("pair"), headings, pairRows(...places));
  const byDataset = new Map();
  data.series.forEach((series, index) => {
    if (first[index] === null || second[index] === null) return;
    const dataset = data.datasets[index];
    byDataset.set(dataset, [...(byDataset.get(dataset) ?? []), { series, first: first[index], second: second[index] }]);
  });
  const points = [...byDataset].map(([dataset, rows], index) => ({
    x: rows.map((row) => row.second),
    y: rows.map((row) => row.first),
    text: rows.map((row) => label(row.series)),
    customdata: rows.map((row) => row.series),
    name: label(dataset),
    mode: "markers",
    marker: { size: 7, opacity: 0.75, symbol: Math.floor(index / COLOURS.length) },
  }));
  const range = [-0.02, 1.02];
  const shapes = [{ type: "line", x0: 0, y0: 0, x1: 1, y1: 1, line: { color: "#999999", width: 1 } }];
  const [xaxis, yaxis] = [secondName, firstName].map((name) => axis(`VUS-PR of ${label(name)}`, { range }));
  draw("scatter", points, { xaxis, yaxis, shapes, height: 460 + 5 * points.length, showlegend: true, legend: LEGEND });
}

if (data.detectors.length) {
  [["first", data.ownCount], ["second", data.detectors.length]].forEach(([id, count], place) => {
    byId(id).append(...data.detectors.slice(0, count).map(([name]) => element("option", {}, name)));
    Object.assign(byId(id), { selectedIndex: Math.min(place, count - 1), onchange: showPair });
  });
  showPair();
  byId("scatter").on("plotly_click", ({ points }) => traces.has(points[0].customdata) && openWith(points[0].customdata, pairPlaces()));
}
