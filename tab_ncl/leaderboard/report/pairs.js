// Any two detectors, by dataset and by series. The statistics are those of leaderboard/paired.py.
const DRAWS = 4000;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

// Each stratum is a list of series, and counts alike.
function pairedTest(strata) {
  const mean = (key) => sum(strata.map((rows) => sum(rows.map((row) => row[key])) / rows.length)) / strata.length;
  const shares = strata.map((rows) => rows.map((row) => (row.first - row.second) / rows.length / strata.length));
  const [random, flat, rows] = [seededRandom(), shares.flat(), strata.flat()];
  const gain = sum(flat);
  const draws = (once) => Array.from({ length: DRAWS }, once);
  const resampled = draws(() => sum(shares.map((own) => sum(own.map(() => own[Math.floor(random() * own.length)])))));
  const flipped = draws(() => sum(flat.map((share) => (random() < 0.5 ? -share : share))));
  resampled.sort((a, b) => a - b);
  return {
    count: rows.length,
    first: mean("first"),
    second: mean("second"),
    gain,
    wins: rows.filter((row) => row.first > row.second).length,
    losses: rows.filter((row) => row.first < row.second).length,
    interval: [0.025, 0.975].map((share) => (rows.length > 1 ? resampled[share * DRAWS] : NaN)),
    p: (1 + flipped.filter((draw) => Math.abs(draw) >= Math.abs(gain) - 1e-12).length) / (1 + DRAWS),
  };
}

function showPair() {
  const [[firstName, first], [secondName, second]] = ["first", "second"].map((id) => data.detectors[byId(id).selectedIndex]);
  const byDataset = new Map();
  data.series.forEach((series, index) => {
    if (first[index] === null || second[index] === null) return;
    const dataset = data.datasets[index];
    byDataset.set(dataset, [...(byDataset.get(dataset) ?? []), { series, first: first[index], second: second[index] }]);
  });
  const strata = [...byDataset.values()];
  const tests = [...byDataset].map(([dataset, rows]) => ({ dataset, ...pairedTest([rows]) }));
  let highest = 0;
  [...tests].sort((a, b) => a.p - b.p).forEach((test, place) => {
    test.holm = highest = Math.min(1, Math.max(highest, test.p * (tests.length - place)));
  });
  if (tests.length) tests.unshift({ dataset: "all", ...pairedTest(data.byDatasetFirst ? strata : [strata.flat()]) });
  fillTable(
    byId("pair"),
    ["Dataset", "Series", firstName, secondName, "Gain", "95% from", "to", "Wins", "Losses", "p", "p (Holm)"],
    tests.map((test) => [
      test.dataset,
      [test.count, 0],
      ...[test.first, test.second, test.gain, ...test.interval].map((figure) => [figure, 4]),
      [test.wins, 0],
      [test.losses, 0],
      [test.p, 4],
      [test.holm, 4],
    ]),
  );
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
  const axes = { xaxis: axis(label(secondName), { range }), yaxis: axis(label(firstName), { range }) };
  draw("scatter", points, { ...axes, shapes, height: 460 + 5 * points.length, showlegend: true, legend: LEGEND });
}

if (data.detectors.length) {
  ["first", "second"].forEach((id, place) => {
    byId(id).append(...data.detectors.map(([name]) => element("option", {}, name)));
    Object.assign(byId(id), { selectedIndex: Math.min(place, data.detectors.length - 1), onchange: showPair });
  });
  showPair();
  byId("scatter").on("plotly_click", (click) => openSeries(click.points[0].customdata));
}
