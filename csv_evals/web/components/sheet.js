// The server's account of one sheet, kept up to date. See `state` in sheet_page.py.

import { request } from "./connection.js";

const IDLE_MS = 1000;
const CASES_PER_MS = 8; // sets the pause between polls during a run

export class Sheet {
  cards = new Map(); // by case id; each has the `key` of its verdict, if it can take one
  order = [];
  texts = [];
  outage = "";
  #seen = {};
  #timer;
  #asking = null;
  #askAgain = false;
  #inBatch = false;
  #acts = 0;
  #actsUnderWay = 0;

  /** `onChange({ cards, reordered })` is told what is new. */
  constructor(state, onChange) {
    this.onChange = onChange;
    this.#receive(state, true);
    this.#timer = setTimeout(() => this.sync(), this.#pause);
    addEventListener("focus", () => this.sync()); // the person may be back from Excel
  }

  get isRunning() {
    return Boolean(this.job?.running);
  }

  /** Ask the server to change something. Throws as `request` does. */
  async act(path, body = {}) {
    this.#acts++;
    this.#actsUnderWay++;
    try {
      return await request(path, body);
    } finally {
      this.#acts++;
      this.#actsUnderWay--;
      if (!this.#inBatch) this.sync();
    }
  }

  /** Several acts with one sync at the end, so that no sync holds up the next act. */
  async batch(acts) {
    this.#inBatch = true;
    try {
      await acts();
    } finally {
      this.#inBatch = false;
    }
    await this.sync();
  }

  /** One request is under way at a time. */
  sync() {
    this.#askAgain = true;
    this.#asking ??= this.#keepAsking();
    return this.#asking;
  }

  /** During a run the server holds each reply until there is news. A large sheet is polled less often. */
  get #pause() {
    return this.isRunning && !this.outage ? this.order.length / CASES_PER_MS : IDLE_MS;
  }

  async #keepAsking() {
    clearTimeout(this.#timer);
    try {
      while (this.#askAgain) {
        this.#askAgain = false;
        await this.#ask();
      }
    } finally {
      this.#asking = null;
      this.#timer = setTimeout(() => this.sync(), this.#pause);
    }
  }

  async #ask() {
    const acts = this.#acts;
    let state;
    try {
      const step = this.isRunning ? this.job.step : null;
      state = await request("/sheet", { ...this.#seen, step });
    } catch (error) {
      this.outage = error.message;
      return this.onChange({ cards: [] });
    }
    this.outage = "";
    // What is typed but not sent is in the tab's storage, and outlasts a reload.
    const isOther = state.epoch !== this.#seen.epoch;
    if (isOther || state.language !== document.documentElement.lang) return location.reload();
    this.onChange(this.#receive(state, acts === this.#acts && !this.#actsUnderWay));
  }

  /** A reply that crossed one of our own changes may still hold the prompt from before it. */
  #receive({ epoch, job, problem, setup, cases }, isSettled) {
    Object.assign(this, { job, problem });
    const cards = cases.entries.map(({ card, ...facts }) => ({ ...card, ...facts }));
    for (const card of cards) this.cards.set(card.id, card);
    for (const text of cases.texts) this.texts.push(text);
    if (cases.order) this.order = cases.order;
    if (setup && isSettled) this.setup = setup;
    const seen = { serial: cases.serial, texts: this.texts.length };
    this.#seen = { epoch, setup: this.setup.version, ...seen };
    return { cards, reordered: Boolean(cases.order) };
  }

  /** In the sheet's order. */
  get allCards() {
    return this.order.map((id) => this.cards.get(id));
  }
}
