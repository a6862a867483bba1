// The paired tests of results/statistics.py, so that the page need not hold one for every pair of detectors.
const { LEVEL, FEWEST_UNITS, DRAWS, MOST_ENUMERATED, TIE, ROUNDING } = data.test;
const sum = (values) => values.reduce((total, value) => total + value, 0);

// Whether a pattern flips a unit's sign. Pattern 0 is the data's own.
function flips(pattern, unit, units) {
  if (units <= MOST_ENUMERATED) return (pattern >> unit) & 1;
  if (pattern === 0) return 0;
  let bits = Math.imul((pattern - 1) * units + unit, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits >>> 31;
}

// Each pattern parts the units in two, and is as extreme as the data for any mean between the two parts' own.
function signFlipTest(differences, weights) {
  const units = differences.length;
  const patterns = units <= MOST_ENUMERATED ? 2 ** units : DRAWS + 1;
  const terms = differences.map((difference, unit) => difference * weights[unit]);
  const [total, totalWeight] = [sum(terms), sum(weights)];
  const lows = new Float64Array(patterns).fill(-Infinity);
  const highs = new Float64Array(patterns).fill(Infinity);
  for (let pattern = 0; pattern < patterns; pattern++) {
    let [count, weight, part] = [0, 0, 0];
    for (let unit = 0; unit < units; unit++) {
      if (!flips(pattern, unit, units)) continue;
      count += 1;
      weight += weights[unit];
      part += terms[unit];
    }
    if (count === 0 || count === units) continue;
    const means = [part / weight, (total - part) / (totalWeight - weight)];
    lows[pattern] = Math.min(...means);
    highs[pattern] = Math.max(...means);
  }
  const p = lows.filter((low, pattern) => low <= ROUNDING && highs[pattern] >= -ROUNDING).length / patterns;
  if (units < FEWEST_UNITS) return { low: NaN, high: NaN, p };
  const place = Math.ceil(LEVEL * patterns) - 1;
  return { low: lows.sort()[place], high: highs.sort()[patterns - 1 - place], p };
}

// `datasets` holds a list for each dataset, with the `first` and the `second` figure of each of its series.
function paired(datasets) {
  const rows = datasets.flat();
  const weightIn = (dataset) => (data.averagesDatasets ? 1 / dataset.length / datasets.length : 1 / rows.length);
  const differenceOf = (row) => data.metric.sign * (row.first - row.second);
  const weights = datasets.flatMap((dataset) => dataset.map(() => weightIn(dataset)));
  const mean = (figureOf) => sum(rows.map((row, index) => weights[index] * figureOf(row)));
  const differences = rows.map(differenceOf);
  let pDatasets = NaN;
  if (datasets.length >= FEWEST_UNITS) {
    const means = datasets.map((dataset) => sum(dataset.map(differenceOf)) / dataset.length);
    pDatasets = signFlipTest(means, datasets.map((dataset) => dataset.length * weightIn(dataset))).p;
  }
  return {
    series: rows.length,
    first: mean((row) => row.first),
    second: mean((row) => row.second),
    gain: mean(differenceOf),
    wins: differences.filter((difference) => difference > TIE).length,
    losses: differences.filter((difference) => difference < -TIE).length,
    ...signFlipTest(differences, weights),
    pDatasets,
  };
}

function holm(pValues) {
  const corrected = [];
  let highest = 0;
  [...pValues.keys()].sort((a, b) => pValues[a] - pValues[b]).forEach((index, place) => {
    highest = Math.max(highest, pValues[index] * (pValues.length - place));
    corrected[index] = Math.min(highest, 1);
  });
  return corrected;
}
