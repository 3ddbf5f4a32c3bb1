// Drawing the daemon's state into the page.

import { drawSpectrum, drawTrend } from "./charts.js";
import { byId, fill, html } from "./dom.js";
import { HEALTH_TONES, capital, duration, moment, percent, summary } from "./words.js";

const MOST_CLASSES = 6;
const NO_RESULT = { tone: "none", sign: "…", words: "No result yet" };

const dot = (tone) => html("i", { class: "dot", "data-tone": tone });
const healthTone = (health) => (health ? HEALTH_TONES[health.state] : "none");

// `lost` says why the daemon's word is no longer to be had, if so.
export function drawBanner(state, view, lost) {
  const result = view?.sample ?? view?.latest;
  const said = result ? summary(result) : NO_RESULT;
  const age = result && (Date.parse(state.now) - Date.parse(view.latest.classified_at)) / 1000;
  const caveat = lost || (result && caveatOf(state, view, age));
  byId("banner").dataset.tone = caveat ? "none" : said.tone;
  byId("caveat").hidden = !caveat;
  byId("headline").classList.toggle("long", said.words.length > 20);
  document.body.classList.toggle("lost", Boolean(lost));
  document.title = [caveat ? "Not current" : said.words, state?.station].join(" · ");
  fill("link", dot(lost ? "wrong" : "good"), lost ? "Not connected" : "Live");
  fill("caveat", caveat);
  fill("sign", caveat ? "–" : said.sign);
  fill("kicker", said.kicker);
  fill("headline", said.words);
  fill("detail", result ? detailOf(result, view.sample) : !lost && "Measure a sample.");
  fill("sample", result?.sample_id);
  const at = result && moment(result.classified_at, lost ? 0 : state.now);
  const ago = Math.abs(age) < 5 ? "just now" : `${duration(age)} ago`;
  fill("age", result && (lost ? at : `${ago}, at ${at}`));
}

function caveatOf(state, view, age) {
  if (!state.in_touch) return "Not current: new measurements are not being read";
  if (view.overtaken) return "Not current: later measurements are among the recent results";
  if (age < -60) return "Not current: the station's clock has been set back since";
  return age > state.stale_seconds && `Not current: nothing measured for ${duration(age)}`;
}

function detailOf(result, sample) {
  const used = sample && sample.results.length - sample.left_out.length;
  const combined = sample ? `Combined from ${used} of ${sample.results.length} replicates.` : "";
  return `${result.reason ?? `Confidence ${percent(result.confidence)}.`} ${combined}`;
}

export function drawStation({ station, instrument, healths }) {
  const health = new Map(healths).get(instrument);
  const tab = ([name, own]) => {
    const href = `?${new URLSearchParams({ instrument: name })}`;
    return html("a", { href, "aria-current": name === instrument }, dot(healthTone(own)), name);
  };
  const trouble = ({ state, text }) => html("li", { "data-tone": HEALTH_TONES[state] }, text);
  fill("station", station);
  fill("instruments", ...healths.map(tab));
  fill("troubles", ...(health?.reasons ?? []).map(trouble));
  const facts = { Health: [dot(healthTone(health)), capital(health?.state_name ?? "not reported")] };
  if (health) {
    const { model, counts } = health;
    facts.Outbox = [counts.unsent ? `${counts.unsent} to send` : "All sent"];
    facts["Files waiting"] = [`${counts.waiting}`];
    facts.Model = [model && `${model.name} (${model.method}, ${model.sha256.slice(0, 8)})`];
    facts["Model version"] = [model?.version];
  }
  const fact = ([name, value]) => [html("dt", {}, name), html("dd", {}, ...value)];
  fill("facts", ...Object.entries(facts).flatMap(fact));
}

export function drawView({ latest, sample, plot, trend }) {
  const key = (kind, text) => html("span", { class: `key ${kind}` }, text);
  const kind = plot?.y_kind ? `, ${plot.y_kind.replace("_", " ")}` : "";
  fill(
    "legend",
    plot && key("trace", latest.sample_id + kind),
    plot?.band && key("band", `${plot.band_of} in training, mean ± 2 SD`),
  );
  const unusable = latest?.verdict === "bad_measurement";
  drawSpectrum(plot, unusable ? "There is no usable spectrum." : "The next spectrum appears here.");
  drawTrend(trend);
  drawProbabilities(sample ?? latest);
}

function drawProbabilities(result) {
  const ranked = Object.entries(result?.probabilities ?? {}).sort((a, b) => b[1] - a[1]);
  // They add up to one even for a stranger, so only an identified class gets a colour.
  const bar = ([label, share]) => {
    const tone = label === result.label ? "info" : "none";
    const length = html("i", { "data-tone": tone });
    length.style.width = `${100 * share}%`;
    const track = html("span", { class: "track" }, length);
    return [html("span", {}, label), track, html("span", { class: "number" }, percent(share))];
  };
  const isStranger = result?.verdict === "unknown";
  const rest = ranked.length > MOST_CLASSES && `top ${MOST_CLASSES} of ${ranked.length}`;
  const isVoid = isStranger || (result?.verdict === "bad_measurement" && ranked.length > 0);
  byId("probabilities").classList.toggle("void", isVoid);
  fill("among", isStranger ? "none of these fits" : isVoid ? "not to be trusted" : rest);
  const bars = ranked.slice(0, MOST_CLASSES).flatMap(bar);
  fill("probabilities", ...(bars.length ? bars : [html("p", { class: "quiet" }, "Not classified.")]));
}

export function drawRows(rows, now, remark) {
  const line = (row) => {
    const { tone, words, kicker } = summary(row);
    const aside = row.conformity ? kicker : row.reason;
    const tag = row.backlog && html("span", { class: "tag" }, "backlog");
    return html(
      "tr",
      {},
      html("td", { class: "time" }, moment(row.measured_at, now)),
      html("td", { title: row.file }, row.sample_id, tag),
      html("td", { title: row.reason ?? "" }, dot(tone), words, aside && html("small", {}, aside)),
      html("td", { class: "number" }, percent(row.label ? row.confidence : null)),
      html("td", { class: "number" }, row.novelty > 99 ? "> 99" : (row.novelty?.toFixed(2) ?? "–")),
    );
  };
  fill("rows", ...rows.map(line));
  fill("found", remark);
}
