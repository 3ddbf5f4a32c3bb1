// Results, times and numbers in an operator's words.

const VERDICTS = {
  identified: { tone: "good", sign: "✓", words: "Identified" },
  ambiguous: { tone: "doubt", sign: "?", words: "Ambiguous" },
  unknown: { tone: "strange", sign: "?", words: "Unknown material" },
  bad_measurement: { tone: "bad", sign: "!", words: "Bad measurement" },
};
const CONFORMITIES = {
  confirmed: { tone: "good", sign: "✓", words: "Confirmed" },
  contradicted: { tone: "wrong", sign: "✕", words: "Contradicted" },
  inconclusive: { tone: "doubt", sign: "?", words: "Inconclusive" },
};
export const HEALTH_TONES = ["good", "wrong", "bad", "doubt", "info"];

export const toneOf = (verdict) => VERDICTS[verdict].tone;

// Where a class was declared, the question is whether it is true, and that sets the colour.
export function summary(result) {
  const verdict = VERDICTS[result.verdict];
  if (!result.conformity) {
    return { ...verdict, words: result.label ?? verdict.words, kicker: result.label && "Identified" };
  }
  const found = result.label ? `identified as ${result.label}` : verdict.words.toLowerCase();
  return { ...CONFORMITIES[result.conformity], kicker: `Declared ${result.declared}, ${found}` };
}

// Never rounded to certainty.
export function percent(share) {
  if (share === null) return "–";
  if (share > 0.999) return "> 99.9%";
  return share < 0.001 ? "< 0.1%" : `${(100 * share).toFixed(1)}%`;
}

export function duration(seconds) {
  for (const [size, unit] of [[86400, "days"], [3600, "h"], [60, "min"]]) {
    if (seconds >= 2 * size) return `${Math.floor(seconds / size)} ${unit}`;
  }
  return `${Math.max(Math.floor(seconds), 0)} s`;
}

const TIME = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });

export function moment(timestamp, now) {
  const [date, today] = [new Date(timestamp), new Date(now)];
  const day = date.toDateString() === today.toDateString() ? "" : `${DAY.format(date)} `;
  return day + TIME.format(date);
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
