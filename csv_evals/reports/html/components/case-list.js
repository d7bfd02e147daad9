// Cases as rows that open. Rows are drawn a page at a time, and their insides only when opened.

import { choose, chosenList } from "./address.js";
import { badge, el, t } from "./base.js";
import { caseLabels, caseView, versionName } from "./case.js";

const PAGE = 50;

/**
 * `name` is the list's id, under which the address keeps its open cases. Until one is opened or
 * closed, the first `opened` are open. `controls(card)` goes under an open case. The other options
 * are those of `caseView`. The list's `replaceCard` draws one case again, where it stands.
 */
export function caseList(name, cards, { opened = 0, first = PAGE, controls, ...options }) {
  const drawn = new Map();
  let places; // each card's index, by its id
  const open = new Set(chosenList(name) ?? cards.slice(0, opened).map((card) => card.id));
  const list = el(`div#${name}.cases`);
  if (!cards.length) list.append(el("p.quiet", t("no_match")));
  else if (options.names?.length) list.append(versionsLegend(options.names));

  function row(card) {
    const details = el("details.case-row", { card }, rowHeading(card, options));
    details.classList.toggle("live", Boolean(card.live));
    drawn.set(card.id, details);
    const setOpen = (isOpen) => {
      details.open = isOpen;
      if (!isOpen || details.children.length > 1) return;
      // What changed in a case matters more than its input.
      const answersFirst = options.answersFirst || ["REGRESSED", "FIXED"].includes(card.change);
      details.append(caseView(card, { ...options, answersFirst }));
      if (controls) details.append(controls(card));
    };
    setOpen(open.has(card.id));
    details.firstChild.onclick = (event) => {
      event.preventDefault();
      setOpen(!details.open);
      if (details.open) open.add(card.id);
      else open.delete(card.id);
      choose({ [name]: open.size ? [...open] : [""] });
    };
    return details;
  }

  function addRows(from, to) {
    const rows = cards.slice(from, to).map(row);
    list.append(...rows);
    if (to < cards.length) {
      const more = list.appendChild(el("button", t("show_more", { count: cards.length - to })));
      more.onclick = () => {
        more.remove();
        addRows(to, to + PAGE)[0].firstChild.focus();
      };
    }
    return rows;
  }

  list.replaceCard = (card) => {
    places ??= new Map(cards.map((each, index) => [each.id, index]));
    if (places.has(card.id)) cards[places.get(card.id)] = card;
    const old = drawn.get(card.id);
    if (!old) return;
    const focused = old.contains(document.activeElement) && document.activeElement;
    const fresh = row(card);
    old.replaceWith(fresh);
    if (focused) (focused.isConnected ? focused : fresh.firstChild).focus({ preventScroll: true });
  };

  addRows(0, Math.max(first, cards.findLastIndex((card) => open.has(card.id)) + 1));
  return list;
}

function versionsLegend(names) {
  const versions = names.map((name, index) => versionName(name, index, names.length)).join(", ");
  return el("p.legend.quiet.small", t("versions_in_order", { versions }));
}

function rowHeading(card, { names = [], answersFirst }) {
  const versionBadge = (answer, index) => {
    const title = versionName(names[index], index, names.length);
    const word = answer?.result ?? "—";
    return Object.assign(badge(word), { title, ariaLabel: `${title}: ${word}` });
  };
  const resultBadge = badge(card.result) ?? el("span.badge", t("filter.UNCHECKED"));
  return el(
    "summary",
    el("span.results", names.length ? card.answers.map(versionBadge) : resultBadge),
    el("b", card.id),
    el("span.reason", card.reason),
    el("span.labels", !answersFirst && badge(card.change, t(`badge.${card.change}`)), caseLabels(card)),
  );
}
