import { ClientClosedError, ClientOfflineError, DisconnectsClientError, ErrorReply } from "redis";
import { reasonOf } from "../../base/problem.ts";

/** What the client says of a command when its connection is gone. Why it is gone is an error of its own. */
const SYMPTOMS = [ClientOfflineError, ClientClosedError, DisconnectsClientError];

/** Redis turned the command down before it wrote anything, as with NOAUTH, READONLY or OOM. A plain ERR may come later. */
export const isTurnedDown = (error: unknown): boolean =>
  error instanceof ErrorReply && !error.message.startsWith("ERR");

/** Tells each cause of an outage once. */
export class Causes {
  readonly #told = new Set<string>();
  readonly #tell: (reason: string) => void;
  readonly #password: string;

  constructor(url: string, tell: (reason: string) => void) {
    this.#tell = tell;
    this.#password = decodeURIComponent(new URL(url).password);
  }

  get isAnyKnown(): boolean {
    return this.#told.size > 0;
  }

  note(error: unknown): void {
    if (SYMPTOMS.some((symptom) => error instanceof symptom)) return;
    // Redis names the script that failed, and quotes the arguments of a command that it does not know, even of AUTH.
    const words = reasonOf(error).replace(/(,? with args beginning| script: ).*/s, "");
    const reason = (this.#password ? words.replaceAll(this.#password, "***") : words).replace(/\.$/, "");
    if (this.#told.has(reason)) return;
    this.#told.add(reason);
    this.#tell(reason);
  }

  /** The outage is over, so its causes are news if they come again. */
  forget(): void {
    if (this.#told.size > 0) this.#told.clear();
  }
}
