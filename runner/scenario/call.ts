import type { Body, Json } from "../../base/json.ts";
import { newMarker } from "../../base/random.ts";
import type { CarrierName } from "../../spec/carriers.ts";
import { mapStrings, uuidOf } from "../../spec/template.ts";
import type { Content } from "../bodies/content.ts";
import type { Spelling } from "../bodies/spellings.ts";
import type { Session } from "../http/caller.ts";
import type { Incoming } from "../http/client.ts";
import { holds, isDistinct } from "../target/aliases.ts";

export interface CallFields extends Content {
  marker: string;
  key: string;
  /** The carriers that hold `key`. */
  via: CarrierName[];
  /** What the carriers hold instead, where that is not simply the key. */
  carried?: Partial<Record<CarrierName, Json>>;
  /** An index into the config's apps. */
  app: number;
  /** An index into the config's URLs. */
  replica: number;
  /** On top of the usual ones, in lower case. */
  headers?: Record<string, string>;
  spelling?: Spelling;
  hasBadCredentials?: boolean;
  method?: string;
  /** An earlier run may have used its key, so this run cannot tell which of its sends is the first. */
  mayBeUsed?: boolean;
  /** It is another body for what an earlier call is counted by, so a count cannot tell whose send it sees. */
  sharesCount?: boolean;
}

export interface SendOptions {
  /** Uses a new connection. */
  isFresh?: boolean;
  /** Its timing matters, so it goes before any other call. */
  isTimed?: boolean;
  /** Goes past the pacer and returns a 429 as it is. For the one rule that is about the limit. */
  isUnpaced?: boolean;
  /** A 503 or a broken connection may be the very answer, and is not taken for a sign of load. */
  takesErrors?: boolean;
  /** For a race, whose calls are paced together: called before the last byte of the first try. */
  gate?(): Promise<void>;
  /** Time on top of the usual, for a call that will be held. */
  heldMs?: number;
  /** Told when the request has a connection and goes out, and when it comes back only to be sent again. */
  onAir?(isOut: boolean): void;
  /** Hangs up. */
  signal?: AbortSignal;
}

export interface Reply extends Incoming {
  /** The body as JSON or XML, or else as one string. */
  value: Json;
  /** The start of the body, with its secrets masked. */
  excerpt: string;
  call: Call;
  /** The same with the values of `setup` and `before` in it. */
  sent: Call;
  /** The log-in that it was made under. */
  session: Session;
  /** Its request's id in the history, what that was for, and when it went out and ended. */
  id: number;
  label: string;
  at: number;
  until: number;
  /** How many calls with this key came before this one. */
  turn: number;
  /** It was sent again after being told to slow down. */
  wasLimited: boolean;
  /** It is the target's response to a refusal by the sink, or a replay of that response. */
  isDownstreamRefusal: boolean;
}

export interface Sender {
  send(call: Call, label: string | undefined, options: SendOptions): Promise<Reply>;
  prepare(call: Call): Promise<unknown>;
  /** The API refuses a used reference by itself. */
  isUnique(): boolean;
  /** The text by which a marker's sends are counted, once that is known. */
  countedBy(marker: string): string | undefined;
  /** A changed body, where a new marker would not make one that is counted apart. */
  changedBody(call: Call): Body | undefined;
}

/** One request, which can be sent any number of times. It never changes: `with` makes another. */
export class Call {
  readonly fields: CallFields;
  readonly #sender: Sender;

  constructor(fields: CallFields, sender: Sender) {
    this.fields = fields;
    this.#sender = sender;
  }

  get marker(): string {
    return this.fields.marker;
  }

  get key(): string {
    return this.fields.key;
  }

  get body(): Body {
    return this.fields.body;
  }

  get carried(): NonNullable<CallFields["carried"]> {
    return this.fields.carried ?? Object.fromEntries(this.fields.via.map((carrier) => [carrier, this.key]));
  }

  /** An id such as 17 names it only in a text that is known to have such an id: `hasId`. */
  isNamedIn(text: string, hasId: boolean = false): boolean {
    const alias = this.#sender.countedBy(this.marker) ?? "";
    return (
      text.includes(this.marker) ||
      text.includes(this.key) ||
      (alias !== "" && (hasId || isDistinct(alias)) && holds(text, alias))
    );
  }

  with(changes: Partial<CallFields>): Call {
    return new Call({ ...this.fields, ...changes }, this.#sender);
  }

  /** The same call about something else: another marker wherever this one's stands, under the same key. */
  withNewMarker(marker: string = newMarker()): Call {
    const renew = (text: string): string =>
      text.replaceAll(this.marker, marker).replaceAll(uuidOf(this.marker), uuidOf(marker));
    return this.with({ marker, path: renew(this.fields.path), body: mapStrings(this.body, renew) as Body });
  }

  /** Another body under the same key, to the very same path. */
  withOtherBody(marker?: string): Call {
    const body = this.#sender.changedBody(this);
    return body ? this.with({ body, sharesCount: true }) : this.withNewMarker(marker).with({ path: this.fields.path });
  }

  /** The same content to be sent a second time. An API that refuses a used reference gets a new one. */
  anew(changes: Partial<CallFields> = {}): Call {
    return (this.#sender.isUnique() ? this.withNewMarker() : this).with(changes);
  }

  /** Makes its `before` requests now, which `send` would otherwise do. */
  async prepare(): Promise<Call> {
    await this.#sender.prepare(this);
    return this;
  }

  send(label?: string, options: SendOptions = {}): Promise<Reply> {
    return this.#sender.send(this, label, options);
  }
}
