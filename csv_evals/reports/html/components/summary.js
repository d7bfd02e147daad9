// The top of a report: the verdict, the main figures, and what changed since the baseline.

import { bar, el, fold, formatDate, formatNumber, t, withCode } from "./base.js";
import { textView } from "./text.js";

const TONES = { PASSED: "PASS", FAILED: "FAIL", holds: "PASS", failed: "FAIL" };
const toneOf = (word) => TONES[word] ?? "REVIEW";
// A longer change starts folded, so that the cases that it broke stay in view.
const SHORT_CHANGE = 700;

export const modelName = (model) => ({ pasted: t("pasted"), chat: t("chat") })[model] ?? model;

export function summaryView(summary) {
  const { verdict, counts, comparison, notes } = summary;
  const started = formatDate(summary.started, { dateStyle: "medium", timeStyle: "short" });
  const badges = Object.entries(counts).map(
    ([word, count]) => count > 0 && el(`span.badge.${word}`, `${formatNumber(count)} ${word}`),
  );
  const gates = summary.gates.map(({ state, text }) => {
    const gate = summary.default_gate ? t("default_gate") : text;
    return el(`li.toned.${toneOf(state)}`, t(`gate.${state}`, { gate }));
  });
  return el(
    "header#summary.card.stack",
    el(
      "div.line.headline",
      el(`h1.toned.${toneOf(verdict)}`, t(`verdict.${verdict}`)),
      el("div", el("b", summary.sheet), el("p.quiet", `${modelName(summary.model)} · ${started}`)),
      tiles(summary),
    ),
    bar(counts),
    el("div#counts.line", badges, el("ul#gates.push", gates)),
    summary.stopped && el("p.notice.FAIL", t("stopped", { reason: summary.stopped })),
    comparison && comparisonView(comparison),
    notes.length > 0 &&
      el(
        "ul#notes.quiet.small",
        notes.map((note) => el("li", withCode(note))),
      ),
  );
}

function tiles({ rate, core, complex_score, user_rating, comparison, regressed, fixed }) {
  const tile = (label, value, { note, tone } = {}) =>
    el(tone ? `div.${tone}` : "div", el("dt", label), el("dd", el("b", value), note));
  return el(
    "dl.tiles",
    tile(t("pass_rate"), rate.percent, { note: rate.margin }),
    core && tile(t("core"), core),
    complex_score.length > 0 && tile(t("complex_score"), complex_score.map(formatNumber).join("–")),
    user_rating !== null && tile(t("user_rating"), formatNumber(user_rating)),
    (comparison || regressed || fixed) && [
      tile(t("filter.REGRESSED"), formatNumber(regressed), { tone: regressed && "FAIL" }),
      tile(t("filter.FIXED"), formatNumber(fixed), { tone: fixed && "PASS" }),
    ],
  );
}

function comparisonView({ sentence, baseline, warning, undecided, differences, prompt_changes }) {
  const difference = (each) =>
    each.what === "prompt" && prompt_changes.length
      ? promptChangesView(prompt_changes)
      : el("p.quiet.small", t(`changed.${each.what}`, each));
  return [
    el("p", sentence, " ", el("span.quiet", t("compared_with", { baseline }))),
    warning && el("p.notice.REVIEW", warning),
    undecided > 0 && el("p.notice.REVIEW", t("undecided", { count: undecided })),
    differences.map(difference),
  ];
}

/** Each changed passage, before and now, with the words that differ marked. */
export function promptChangesView(passages, mayStartOpen = true) {
  const side = (passage, index) =>
    el("section.turn", el("h3", index ? t("now") : t("before")), textView(passage));
  const length = passages.flat().reduce((sum, passage) => sum + passage.text.length, 0);
  const draw = () => passages.map((sides) => el("div.versions", sides.map(side)));
  const view = fold(el("h2", t("prompt_changes")), draw, mayStartOpen && length < SHORT_CHANGE);
  view.id = "prompt-changes";
  return view;
}
