// Any of the detectors against another, by dataset and by series.
function pairRows(byDataset) {
  if (!byDataset.size) return [];
  const tests = [...byDataset.values()].map((rows) => paired([rows]));
  const corrected = holm(tests.map((test) => test.p));
  const row = (name, test, pHolm) => [
    name,
    [test.series, 0],
    ...[test.first, test.second, test.gain, test.low, test.high].map((figure) => [figure, 4]),
    [test.wins, 0],
    [test.losses, 0],
    ...[test.p, pHolm, test.pDatasets].map((figure) => [figure, 4]),
  ];
  const each = [...byDataset.keys()].map((name, index) => row(name, tests[index], corrected[index]));
  return [row("all", paired([...byDataset.values()]), NaN), ...each];
}

const pairPlaces = () => ["first", "second"].map((id) => byId(id).selectedIndex);

function showPair() {
  const places = pairPlaces();
  const [[firstName, first], [secondName, second]] = places.map((place) => data.detectors[place]);
  const byDataset = new Map();
  data.series.forEach((series, index) => {
    if (first[index] === null || second[index] === null) return;
    const dataset = data.datasets[index];
    byDataset.set(dataset, [...(byDataset.get(dataset) ?? []), { series, first: first[index], second: second[index] }]);
  });
  const pValues = ["p, these series", "p (Holm, this pair's datasets)", "p, new datasets"];
  const headings = ["Dataset", "Series", firstName, secondName, "Gain", "95% from", "to", "Wins", "Losses", ...pValues];
  fillTable(byId("pair"), headings, pairRows(byDataset));
  const points = [...byDataset].map(([dataset, rows], index) => ({
    x: rows.map((row) => row.second),
    y: rows.map((row) => row.first),
    text: rows.map((row) => label(row.series)),
    customdata: rows.map((row) => row.series),
    name: label(dataset),
    mode: "markers",
    marker: { size: 7, opacity: 0.75, symbol: Math.floor(index / COLOURS.length) },
  }));
  const shown = points.flatMap(({ x, y }) => [...x, ...y]);
  const [low, high] = data.metric.limits ?? [Math.min(...shown), Math.max(...shown)];
  const margin = 0.02 * (high - low || 1);
  const range = [low - margin, high + margin];
  const shapes = [{ type: "line", x0: low, y0: low, x1: high, y1: high, line: { color: "#999999", width: 1 } }];
  const [xaxis, yaxis] = [secondName, firstName].map((name) => axis(wrapped(`${data.metric.name} of ${name}`, 34), { range }));
  draw("scatter", points, { xaxis, yaxis, shapes, height: 460 + 5 * points.length, showlegend: true, legend: LEGEND });
}

if (data.detectors.length) {
  [["first", data.ownCount], ["second", data.detectors.length]].forEach(([id, count], place) => {
    byId(id).append(...data.detectors.slice(0, count).map(([name]) => element("option", {}, name)));
    Object.assign(byId(id), { selectedIndex: Math.min(place, count - 1), onchange: showPair });
  });
  drawAtEachWidth(showPair);
  byId("scatter").on("plotly_click", ({ points }) => traces.has(points[0].customdata) && openWith(points[0].customdata, pairPlaces()));
}
