import type { JsonObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { fill, fillText, placeholdersIn, uuidOf } from "../../spec/template.ts";
import { markerOfSaved, savedFor } from "../bodies/content.ts";
import type { Settings } from "../config/settings.ts";
import type { Caller } from "../http/caller.ts";
import { callHelper, HelperFailed } from "../http/helper.ts";
import type { Link } from "../http/link.ts";
import { registerBeforeValue } from "../http/saved-secrets.ts";
import type { Habits } from "../target/aliases.ts";
import type { Sink } from "../target/sink.ts";
import type { Call } from "./call.ts";

const MAX_RENEWALS = 3;
/** A store may give the id of a deleted row to the next. */
const MAX_REUSED_IDS = 20;

/** Makes an operation's `before` requests, once for each marker, and knows what each marker is counted by. */
export class Preparer {
  readonly habits: Habits = { foreign: new Set(), sites: new Set() };
  /** What `effects` gives for a call that was prepared and not sent. */
  countBefore = 0;
  readonly #settings: Settings;
  readonly #link: Link;
  readonly #sink: Sink | undefined;
  readonly #saved = new Map<string, Promise<JsonObject>>();
  readonly #countedBy = new Map<string, string>();
  readonly #taken = new Set<string>();

  constructor(settings: Settings, link: Link, sink?: Sink) {
    this.#settings = settings;
    this.#link = link;
    this.#sink = sink;
  }

  /** Without `before` and `marker`, a call needs nothing and is counted by its marker. */
  get isIdle(): boolean {
    const { before, marker } = this.#settings.operation;
    return !before?.length && marker === undefined;
  }

  /** The text by which a marker's sends are counted. One that was never prepared has none. */
  countedBy(marker: string): string | undefined {
    return this.isIdle ? marker : this.#countedBy.get(marker);
  }

  /** Resolves with what a call's placeholders get. Its path and its body may each be from another call. */
  async prepare({ marker, fields: { app, path, body, mayBeUsed } }: Call, origin: string): Promise<JsonObject> {
    if (this.isIdle) return {};
    const named = [...placeholdersIn([path, body])].flatMap((name) => markerOfSaved(name) ?? []);
    // A key of an earlier run comes with all its values.
    if (mayBeUsed && named.length === 0 && !this.#saved.has(marker)) return {};
    const values: JsonObject = {};
    for (const one of new Set([...named, marker])) {
      for (const [name, value] of Object.entries(await this.#once(one, app, origin))) {
        Object.assign(values, { [savedFor(name, one)]: value, [name]: values[name] ?? value });
      }
    }
    return values;
  }

  #once(marker: string, app: number, origin: string): Promise<JsonObject> {
    const saving = this.#saved.get(marker) ?? this.#make(marker, app, origin);
    this.#saved.set(marker, saving);
    saving.catch(() => this.#saved.get(marker) === saving && this.#saved.delete(marker));
    return saving;
  }

  async #make(marker: string, app: number, origin: string): Promise<JsonObject> {
    const own = { ...this.#settings.apps[app]?.vars, marker, uuid: uuidOf(marker), text: marker };
    for (let tries = 1; ; tries++) {
      const unmute = this.#sink?.mute(marker, this.habits);
      const saved = await this.#callEach(app, origin, own).finally(unmute);
      const text = fillText(this.#settings.operation.marker ?? marker, { ...own, ...saved });
      if (!this.#taken.has(text)) {
        this.#taken.add(text);
        this.#countedBy.set(marker, text);
        if (text !== marker) this.#sink?.alias(text, marker, this.habits);
        return saved;
      }
      if (tries === MAX_REUSED_IDS) {
        throw new Problem(
          `\`marker\` was ${text} for an earlier call too. \`before\` must make a new one for each call.`,
        );
      }
    }
  }

  async #callEach(app: number, origin: string, own: JsonObject): Promise<JsonObject> {
    const [settings, caller] = [this.#settings, this.#link.callers[app] as Caller];
    const shared = {
      settings,
      http: this.#link.http,
      pacer: caller.pacer,
      origin,
      headers: settings.apps[app]?.headers ?? {},
    };
    const saved: JsonObject = {};
    for (const [at, helper] of (settings.operation.before ?? []).entries()) {
      for (let renewals = 0; ; renewals++) {
        const { values, renew } = await caller.session(origin);
        try {
          const helping = { ...shared, name: `before[${at}]`, values: { ...own, ...values, ...saved } };
          Object.assign(saved, await callHelper(helper, helping, (value) => registerBeforeValue(value, settings)));
          break;
        } catch (error) {
          if (!(error instanceof HelperFailed)) throw error;
          if (!(error.status === 401 && renewals < MAX_RENEWALS && renew()))
            throw new BeforeFailed(error.message, error.status);
        }
      }
    }
    return saved;
  }
}

/** The request that failed was one of `before`, and not of the log-in that it needs. */
export class BeforeFailed extends HelperFailed {}

/** The call as it goes out, with the values of `setup` and `before` in it. */
export function filledIn(call: Call, { key, ...values }: JsonObject): Call {
  if (Object.keys(values).length === 0) return call;
  return call.with({ path: fillText(call.fields.path, values, encodeURIComponent), body: fill(call.body, values) });
}
