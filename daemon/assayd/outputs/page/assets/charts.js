// The two charts, as SVG at the size of their boxes.

import { byId, html, svg } from "./dom.js";
import { toneOf } from "./words.js";

const MARGIN = { left: 50, right: 14, top: 10, bottom: 24 };
const UNITS = { "cm-1": "cm⁻¹", um: "µm" };

function ticks(from, to, about) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const rough = (high - low) / about;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(6)));
}

function frame(box, label, [left, right], [low, high]) {
  const { clientWidth: width, clientHeight: height } = box;
  const [across, down] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  const x = (value) => (MARGIN.left + (across * (value - left)) / (right - left)).toFixed(1);
  const y = (value) => (MARGIN.top + (down * (high - value)) / (high - low)).toFixed(1);
  const level = (value, kind) =>
    svg("line", { class: kind, x1: x(left), x2: x(right), y1: y(value), y2: y(value) });
  const under = (value, text, anchor = "middle") =>
    svg("text", { x: x(value), y: height - 5, "text-anchor": anchor }, text);
  const chart = svg("svg", { width, height, role: "img", "aria-label": label });
  for (const tick of ticks(low, high, down / 36)) {
    const at = { x: MARGIN.left - 8, y: y(tick), dy: 4, "text-anchor": "end" };
    chart.append(level(tick, "grid"), svg("text", at, `${tick}`));
  }
  box.replaceChildren(chart);
  return { chart, across, x, y, level, under };
}

const nothing = (box, text) => box.replaceChildren(html("p", { class: "quiet" }, text));

export function drawSpectrum(plot, absence) {
  const box = byId("spectrum");
  if (!plot) return nothing(box, absence);
  const values = [...plot.spectrum, ...(plot.band ?? [])].flat();
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = 0.05 * (high - low) || 1;
  const ends = [Math.min(...plot.x), Math.max(...plot.x)];
  if (plot.x_unit === "cm-1") ends.reverse(); // as spectroscopists draw it
  const { chart, across, x, y, under } = frame(box, "Spectrum", ends, [low - room, high + room]);
  const outline = ([lows, highs], kind) => {
    const edge = (side) => side.map((value, index) => `${x(plot.x[index])},${y(value)}`);
    return svg("polygon", { class: kind, points: [...edge(highs), ...edge(lows).reverse()].join(" ") });
  };
  const unit = UNITS[plot.x_unit] ?? plot.x_unit ?? "";
  for (const tick of ticks(...ends, across / 90)) {
    if (x(tick) < x(ends[1]) - 60) chart.append(under(tick, `${tick}`));
  }
  chart.append(under(ends[1], unit, "end"));
  if (plot.band) chart.append(outline(plot.band, "band"));
  chart.append(outline(plot.spectrum, "trace"));
}

export function drawTrend(trend) {
  const box = byId("trend");
  const known = trend.filter(([novelty]) => novelty !== null);
  if (!known.length) return nothing(box, "Nothing has been classified yet.");
  // One stranger must not flatten the drift of the rest, so it is pinned to the top.
  const top = 1.5;
  const ends = [-Math.max(known.length - 1, 19), 0];
  const { chart, x, y, level, under } = frame(box, "Novelty trend", ends, [0, top]);
  chart.append(level(1, "limit"), under(ends[0], "earlier", "start"), under(0, "latest", "end"));
  known.forEach(([novelty, verdict], index) => {
    const [cx, cy] = [x(index + 1 - known.length), y(Math.min(novelty, top))];
    const mark = { "data-tone": toneOf(verdict), class: "mark" };
    const title = svg("title", {}, novelty.toFixed(2));
    chart.append(
      novelty > top
        ? svg("path", { ...mark, d: `M${cx},${cy - 6} l6,10 h-12 z` }, title)
        : svg("circle", { ...mark, cx, cy, r: known.length > 50 ? 2.5 : 3.5 }, title),
    );
  });
}
