// This draws the type charts of history.go with uPlot, and the fleet's small burn-downs.

const lineColours = [
  "var(--accent)", "light-dark(#0b8a94, #45d0d8)", "light-dark(#a93aa8, #e58be4)", "light-dark(#8a6a12, #d9bb5c)",
  "light-dark(#1b6fb8, #6cb8f5)", "light-dark(#7a4a2b, #d0a078)", "light-dark(#566b12, #aac85a)", "var(--text)",
];

// A canvas takes no variables, so the browser is asked what they come to.
function colour(value, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = value;
  const [r, g, b] = getComputedStyle(probe).color.match(/[\d.]+/g);
  probe.remove();
  return `rgba(${r}, ${g}, ${b}, ${opacity})`;
}

const digits = (most, options) => new Intl.NumberFormat(undefined, {maximumSignificantDigits: most, ...options}).format;
const percent = digits(3, {style: "percent"});
const compact = digits(3, {notation: "compact"});
const times = (v) => compact(Math.round(v * 100) / 100) + "×";
// The server rounds a budget down too, so the legend and the figures above it agree.
const budgetLeft = (v) => digits(4, {style: "percent"})(Math.floor(v * 1000 + 1e-6) / 1000 + 0);
const date = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options).format;
  return (seconds) => format(seconds * 1000);
};
const [day, hour] = [{day: "numeric", month: "short"}, {hour: "numeric", minute: "2-digit"}];
const [asDay, asHour, asBoth] = [date(day), date(hour), date({...day, ...hour})];

let plots = [];
let container, data, whole, initial, shown;

export const isZoomed = () => plots.length > 0 && String(shown) !== String(initial);

// zoom shows a time in every chart.
function zoom(from, to) {
  const length = Math.min(Math.max(to - from, 600), whole[1] - whole[0]);
  from = Math.min(Math.max(from, whole[0]), whole[1] - length);
  shown = [from, from + length];
  for (const plot of plots) plot.setScale("x", {min: shown[0], max: shown[1]});
  const detail = new URL(location);
  detail.searchParams.delete("range");
  detail.searchParams.set("from", Math.floor(shown[0]));
  detail.searchParams.set("to", Math.ceil(shown[1]));
  document.getElementById("detail").href = detail;
  document.getElementById("zoomed").hidden = !isZoomed();
}

function onKey(event) {
  const [from, to] = shown;
  const quarter = (to - from) / 4;
  const next = {
    "+": [from + quarter, to - quarter], "=": [from + quarter, to - quarter], "-": [from - 2 * quarter, to + 2 * quarter],
    ArrowLeft: [from - quarter, to - quarter], ArrowRight: [from + quarter, to + quarter], Escape: initial,
  }[event.key];
  if (next && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    zoom(...next);
  }
}

// A page has a bar at the top, maintenance one at the bottom, and a gap is hatched.
function shader() {
  const paints = Object.fromEntries(Object.entries({page: "--bad", maintenance: "--accent", gap: "--void"})
    .map(([kind, name]) => [kind, [colour(`var(${name})`, 0.16), colour(`var(${name})`)]]));
  return (plot) => {
    const {ctx, bbox: {left, top, width, height}} = plot;
    const pixel = devicePixelRatio;
    for (const mark of data.marks) {
      const from = Math.max(plot.valToPos(mark.from, "x", true), left);
      const to = Math.min(plot.valToPos(mark.to, "x", true), left + width);
      if (to < from) continue;
      const wide = Math.max(to - from, 3 * pixel);
      const [faint, strong] = paints[mark.kind];
      ctx.save();
      ctx.beginPath();
      ctx.rect(from, top, wide, height);
      ctx.clip();
      if (mark.kind === "gap") {
        ctx.beginPath();
        for (let x = from; x < to + height; x += 7 * pixel) {
          ctx.moveTo(x, top);
          ctx.lineTo(x - height, top + height);
        }
        ctx.setLineDash([]);
        Object.assign(ctx, {strokeStyle: strong, globalAlpha: 0.3, lineWidth: pixel}).stroke();
      } else {
        Object.assign(ctx, {fillStyle: faint}).fill();
        ctx.fillStyle = strong;
        ctx.fillRect(from, mark.kind === "page" ? top : top + height - 4 * pixel, wide, 4 * pixel);
      }
      ctx.restore();
    }
  };
}

const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
const sizeOf = (element) => ({
  width: element.clientWidth, height: getComputedStyle(element).getPropertyValue("--height") * rem(),
});

// plot draws lines of {label, values, stroke, ...}, where the rest is uPlot's own options.
function plot(element, xs, lines, format, range) {
  const axis = {
    stroke: colour("var(--faint)"), font: `${0.8 * rem()}px ${getComputedStyle(element).fontFamily}`,
    ticks: {show: false}, grid: {stroke: colour("var(--line)"), width: 1},
  };
  const isMidnight = (t) => new Date(t * 1000).toTimeString().startsWith("00:00");
  // Without a pointer, the legend has the values of the last time that is shown.
  const valueAt = (u, v, series, index) =>
    index == null ? u.data[series][data.times.findLastIndex((t) => t <= shown[1])] : v;
  const options = {
    ...sizeOf(element),
    legend: {markers: {dash: (u, series) => (u.series[series].dash ? "dashed" : "solid")}},
    padding: [8, 12, 0, 0],
    scales: {y: {range: (_, least, most) => range(least ?? 0, most ?? 0)}},
    cursor: {
      y: false, sync: {key: "slo", filters: {pub: (type) => type === "mousemove" || type === "mouseleave"}},
      drag: {setScale: false}, bind: {dblclick: () => () => zoom(...initial)},
    },
    axes: [
      {...axis, grid: {show: false}, size: 2 * rem(), space: 5.5 * rem(),
        values: (_, ticks) => ticks.map((t) => (isMidnight(t) ? asDay(t) : asHour(t)))},
      {...axis, size: 3.8 * rem(), space: 2.2 * rem(), values: (_, ticks) => ticks.map((v) => format(v + 0))},
    ],
    series: [
      {label: "Time", value: (_, t) => (t == null ? "" : asBoth(t))},
      ...lines.map(({values, ...line}) => ({
        width: 1.75, points: {show: false},
        value: (...args) => (valueAt(...args) == null ? "–" : format(valueAt(...args))), ...line,
      })),
    ],
    hooks: {
      drawAxes: [shader()],
      setSelect: [(u) => {
        const {left, width} = u.select;
        u.setSelect({width: 0, height: 0}, false);
        if (width > 4) zoom(u.posToVal(left, "x"), u.posToVal(left + width, "x"));
      }],
    },
  };
  element.replaceChildren();
  element.onkeydown = onKey;
  plots.push(new uPlot(options, [xs, ...lines.map((line) => xs.map((_, i) => line.values[i] ?? null))], element));
}

const dashed = (label, values, stroke) => ({label, values, stroke: colour(stroke), dash: [5, 5], width: 1.25});
const filled = (label, values, stroke) => ({label, values, stroke: colour(stroke), fill: colour(stroke, 0.1)});
const fromZero = (_, most) => [0, most * 1.08 || 1];

function budgetChart(element) {
  const xs = [...data.times];
  const lines = data.budget.map(({name, values}, i) => ({label: name, values, stroke: colour(lineColours[i]), width: 2.25}));
  if (data.forecast) {
    const [now, at, then] = data.forecast;
    const values = Object.assign([], {[xs.length - 1]: now, [xs.length]: then});
    lines.push({...dashed("At this pace", values, "var(--hot)"), width: 2, value: () => ""});
    xs.push(at);
  }
  const [start, end] = data.period;
  const even = xs.map((t) => (t > end ? null : 1 - (t - start) / (end - start)));
  lines.push({...dashed("Even burn", even, "var(--faint)"), value: (_, v) => (v == null ? "" : percent(v))});
  plot(element, xs, lines, budgetLeft, (least, most) => {
    const margin = Math.max(most - least, 0.02) * 0.04;
    return [least - margin, most + margin];
  });
}

function alertChart(element) {
  const {long, short, threshold} = data.alerts[element.dataset.pair];
  // A short window can reach a hundred times its threshold, which would hide the threshold.
  plot(element, data.times, [
    {label: short.name, values: short.values, stroke: colour(lineColours[1]), width: 1.25},
    {label: long.name, values: long.values, stroke: colour(lineColours[0]), width: 2},
    dashed("Threshold", data.times.map(() => threshold), "var(--bad)"),
  ], times, (_, most) => [0, Math.min(Math.max(most * 1.08, threshold * 1.3), threshold * 4)]);
}

const kinds = {
  budget: budgetChart,
  alert: alertChart,
  events: (element) =>
    plot(element, data.times, [filled("Events a second", data.events, lineColours[0])], compact, fromZero),
  failed: (element) => plot(element, data.times, [
    filled("Failed", data.failed, "var(--hot)"), dashed("Allowed", data.times.map(() => data.allowed), "var(--faint)"),
  ], percent, fromZero),
};

export function redrawCharts() {
  plots.forEach((old) => old.destroy());
  plots = [];
  if (!data) return;
  for (const element of container.querySelectorAll("[data-chart]")) kinds[element.dataset.chart](element);
  zoom(...shown);
}

export function drawCharts(part) {
  container = part;
  data = JSON.parse(part.querySelector("#charts")?.textContent ?? "null");
  if (data) {
    whole = [data.times[0], data.forecast?.[1] ?? data.times.at(-1)];
    const isWhole = data.range[0] === data.times[0] && data.range[1] === data.times.at(-1);
    initial = shown = isWhole ? whole : [Math.min(data.range[0], data.range[1] - 600), data.range[1]];
    document.getElementById("unzoom").onclick = () => zoom(...initial);
  }
  redrawCharts();
}

addEventListener("resize", () => plots.forEach((each) => each.setSize(sizeOf(each.root.parentElement))));

// drawTrend draws a budget from full at the top, over a dotted line at zero. A gap stays a gap.
export function drawTrend(svg, points) {
  if (!points) return;
  const {width, height} = svg.viewBox.baseVal;
  const least = Math.min(0, ...points.filter((v) => v != null));
  const x = (i) => ((i * width) / (points.length - 1)).toFixed(1);
  const y = (v) => (((1 - v) * height) / (1 - least)).toFixed(1);
  let curve = "", area = "";
  points.forEach((v, i) => {
    if (v == null) return;
    const begins = points[i - 1] == null;
    curve += begins ? `M${x(i)} ${y(v)}h0` : `L${x(i)} ${y(v)}`;
    area += (begins ? `M${x(i)} ${y(0)}` : "") + `L${x(i)} ${y(v)}` + (points[i + 1] == null ? `V${y(0)}z` : "");
  });
  svg.replaceChildren(...Object.entries({area, floor: `M0 ${y(0)}H${width}`, curve}).map(([name, d]) => {
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("class", name);
    path.setAttribute("d", d);
    return path;
  }));
}
