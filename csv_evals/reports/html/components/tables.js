// The tables of a report: versions, labels, the variants of an A/B test, and the facts of the run.

import { el, fold, formatNumber, panel, t } from "./base.js";
import { versionName } from "./case.js";
import { modelName } from "./summary.js";
import { textView } from "./text.js";

/** A row for each version, however many there are. The first is the baseline. */
export function versionsTable(versions) {
  const rows = versions.map((version, index) => ({ ...version, index }));
  const name = ({ name, index }) => [
    versionName(name, index, rows.length),
    index === 0 && [" ", el("span.label", t("baseline"))],
  ];
  const changed = (row, count, tone) =>
    row.index > 0 && el(count ? `b.toned.${tone}` : "span", formatNumber(count));
  const time = ({ latency }) =>
    latency &&
    figure(
      t("median_seconds", { seconds: latency.median }),
      t("p95_seconds", { seconds: latency.p95 }),
    );
  const table = figuresTable(rows, name, [
    [t("pass_rate"), (row) => rateFigure(row.rate)],
    [t("filter.REGRESSED"), (row) => changed(row, row.regressed, "FAIL")],
    [t("filter.FIXED"), (row) => changed(row, row.fixed, "PASS")],
    [t("answers_cost"), (row) => row.cost],
    [t("judge_cost"), (row) => row.judge_cost],
    [t("answer_time"), time],
  ]);
  return panel("versions", t("side_by_side"), table);
}

export function variantsTable(variants) {
  const tested = (chance) =>
    chance && el("p.quiet.small", t("variant_difference", { name: variants[0].name, chance }));
  const rating = (row) =>
    row.ratings > 0 && [
      figure(formatNumber(row.rating), t("ratings", { count: row.ratings })),
      tested(row.rating_chance),
    ];
  const table = figuresTable(variants, (row) => row.name, [
    [t("pass_rate"), (row) => [rateFigure(row.rate), tested(row.rate_chance)]],
    [t("user_rating"), rating],
  ]);
  return panel("variants", t("variants"), table);
}

/** Precision and recall by label, and which labels were taken for which. */
export function labelsTables({ labels, matrix, scores, undecided }) {
  const share = (value, part, whole) =>
    value !== null && [
      el("b", `${formatNumber(Math.round(100 * value))}% `),
      el("span.quiet", `· ${t("part_of_whole", { part, whole })}`),
    ];
  const scoresTable = figuresTable(scores, (row) => row.label, [
    [t("precision"), (row) => share(row.precision, row.correct, row.given)],
    [t("recall"), (row) => share(row.recall, row.correct, row.expected)],
  ]);
  const given = labels.some((label) => matrix[label][""]) ? [...labels, ""] : labels;
  const cell = (expected, label) => {
    const count = matrix[expected][label];
    const tone = label === expected ? "PASS" : "FAIL";
    return el(count ? `td.${tone}` : "td.quiet", formatNumber(count));
  };
  const heads = given.map((label) => el("th", { scope: "col" }, label || t("other_label")));
  const line = (expected) =>
    el(
      "tr",
      el("th", { scope: "row" }, expected),
      given.map((label) => cell(expected, label)),
    );
  const table = el(
    "table.matrix",
    el("thead", el("tr", el("td"), heads)),
    el("tbody", labels.map(line)),
  );
  return panel(
    "labels",
    t("labels"),
    el(
      "div.columns",
      el("div.stack", scoresTable, el("p.quiet.small", t("scores_hint"))),
      el(
        "div.stack",
        el("div.scrolls", { tabIndex: 0 }, table),
        el(
          "p.quiet.small",
          t("matrix_hint"),
          undecided > 0 && [" ", t("labels_undecided", { count: undecided })],
        ),
      ),
    ),
  );
}

export function factsTable({ prompt, ...facts }) {
  const known = Object.entries(facts).filter(([, value]) => value);
  const shown = (key, value) => (["model", "judge"].includes(key) ? modelName(value) : `${value}`);
  const rows = known.map(([key, value]) => [
    el("dt", t(`fact.${key}`)),
    el("dd", shown(key, value)),
  ]);
  const whole = prompt && fold(t("whole_prompt"), () => textView({ text: prompt }));
  return panel("facts", t("this_run"), el("dl.facts", rows), whole);
}

/** A column is its title and a function from a row to its cell. An empty column is left out. */
function figuresTable(rows, nameOf, allColumns) {
  const columns = allColumns.filter(([, cell]) => rows.some(cell));
  const line = (row) =>
    el(
      "tr",
      el("th", { scope: "row" }, nameOf(row)),
      columns.map(([title, cell]) => el("td", el("span.column-title", title), cell(row) || "—")),
    );
  const titles = columns.map(([title]) => el("th", { scope: "col" }, title));
  return el("table.figures", el("thead", el("tr", el("td"), titles)), el("tbody", rows.map(line)));
}

function rateFigure(rate) {
  const cases = t("part_of_whole", { part: rate.passed, whole: rate.total });
  return figure([el("b", rate.percent), " ", el("span.quiet", `· ${cases}`)], rate.margin);
}

function figure(value, note) {
  return [value, el("p.quiet.small", note)];
}
