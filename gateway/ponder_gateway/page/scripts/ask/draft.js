// A question that the server has not yet accepted. It outlasts a reload, and is never asked twice.

import { request } from "../api.js";
import { recall, remember } from "../kept.js";
import { retrying } from "../retrying.js";
import { newId } from "../session.js";

/** Each conversation has its own, and so has each place from which one is started. */
export class Draft {
  #name;
  #question;
  #sent;

  constructor(place) {
    this.#name = `draft.${place}`;
    const kept = recall(this.#name);
    [this.#question, this.#sent] = [kept?.question, kept?.sent];
  }

  get question() {
    return this.#question;
  }

  /** Keeps what is typed, with its options. */
  keep(question) {
    this.#question = question.query ? question : undefined;
    const isEmpty = !(this.#question || this.#sent);
    remember(this.#name, !isEmpty && { question: this.#question, sent: this.#sent });
  }

  /** Until it is accepted, the same question goes under the same key, and so starts one run. */
  async send(question, conversationId) {
    const json = { ...question, conversationId };
    const body = JSON.stringify(json);
    if (this.#sent?.body !== body) this.#sent = { body, key: newId() };
    this.keep(this.#question ?? question);
    const sending = { method: "POST", json, headers: { "Idempotency-Key": this.#sent.key } };
    const accepted = await retrying(async () => (await request("api/runs", sending)).json());
    remember(this.#name);
    [this.#name, this.#sent] = [`draft.${accepted.conversationId}`, undefined];
    this.keep(this.#question === question ? {} : (this.#question ?? {}));
    return accepted;
  }
}
