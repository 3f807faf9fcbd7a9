import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { newMarker, randomWord } from "../../base/random.ts";
import { placeholdersIn, uuidOf } from "../../spec/template.ts";
import { type App, credentialIn, SECRET_NAME } from "../config/apps.ts";
import type { Settings } from "../config/settings.ts";
import { tolerances } from "../config/tolerances.ts";
import type { HttpClient } from "./client.ts";
import { callHelper, HelperFailed } from "./helper.ts";
import { Pacer } from "./pacer.ts";
import { registerSetupValue, type SavedValue } from "./saved-secrets.ts";

/** What an app's calls are filled in with, until the target refuses it. */
export interface Session {
  /** Its `{{key}}`, and what `setup` saved. */
  values: JsonObject;
  /** Drops it, and says whether the next one may differ. */
  renew(): boolean;
}

/** An app during a run: its current credentials, and its share of the rate limit. */
export class Caller {
  readonly app: App;
  readonly pacer: Pacer;
  readonly #settings: Settings;
  readonly #http: HttpClient;
  readonly #runCommand: (command: string) => Promise<string>;
  /** The same for each log-in, so that it is always the same app that logs in. */
  readonly #marker = newMarker();
  #current: Promise<JsonObject> | undefined;
  #first: JsonObject | undefined;
  #loggedInAt = 0;
  /** When the target last gave this app anything but "slow down". */
  servedAt = performance.now();

  constructor(app: App, settings: Settings, http: HttpClient, runCommand: (command: string) => Promise<string>) {
    this.app = app;
    this.pacer = new Pacer(settings.config.rateLimit);
    this.#settings = settings;
    this.#http = http;
    this.#runCommand = runCommand;
  }

  async #fetchKey(): Promise<string> {
    const { key, prefix, name } = this.app;
    if (typeof key !== "object") return key ?? "";
    const fetched = await this.#runCommand(key.run);
    this.#settings.secrets.add(`${prefix}_KEY`, credentialIn(fetched));
    if (!/^[ -~]+$/.test(fetched)) {
      throw new Problem(`The key command of ${name} must print just the key, on one line.`);
    }
    return fetched;
  }

  async #logIn(origin: string): Promise<JsonObject> {
    const [{ app, pacer }, settings, marker] = [this, this.#settings, this.#marker];
    const { setup = [] } = settings.config;
    const onSaved = (value: SavedValue): void => registerSetupValue(value, app.prefix, settings.secrets);
    const saved: JsonObject = { key: await this.#fetchKey() };
    for (const [at, helper] of setup.entries()) {
      const values = { ...app.vars, marker, uuid: uuidOf(marker), text: marker, ...saved };
      const helping = { name: `setup[${at}]`, settings, http: this.#http, pacer, origin, headers: app.headers, values };
      const found = await callHelper(helper, helping, onSaved).catch((error) => {
        // A step such as signing up works only once, and what it gave then still holds.
        const isSpent = error instanceof HelperFailed && error.status !== undefined && error.status < 500;
        const names = Object.keys(helper.save ?? {});
        if (!this.#first || !isSpent || names.some((name) => this.#isCredential(name))) throw error;
        return Object.fromEntries(names.map((name) => [name, this.#first?.[name]]));
      });
      Object.assign(saved, found);
    }
    this.#first ??= saved;
    this.#loggedInAt = performance.now();
    // A repeat must have the path and the body of its first call, whatever a later `setup` made.
    const fresh = Object.entries(saved).filter(([name]) => this.#isCredential(name));
    return { ...this.#first, ...Object.fromEntries(fresh) };
  }

  #isCredential(name: string): boolean {
    return SECRET_NAME.test(name) || /jwt/i.test(name) || placeholdersIn(this.app.headers).has(name);
  }

  /** Logs in at `origin` if it has to. */
  async session(origin: string): Promise<Session> {
    this.#current ??= this.#logIn(origin);
    const used = this.#current;
    const renew = (): boolean => {
      // Calls that were refused together share one new session.
      if (this.#current === used) this.#current = undefined;
      return canLogInAgain(this.app, this.#settings);
    };
    try {
      return { values: await used, renew };
    } catch (error) {
      renew();
      throw error;
    }
  }

  /** Gets a session with other values than `old` has, and says whether there is one. */
  async replace(old: Session, origin: string): Promise<boolean> {
    // A token may hold the time in whole seconds, and be the same if it is asked for again at once.
    await sleep(Math.max(0, this.#loggedInAt + tolerances.nextSecondMs - performance.now()));
    old.renew();
    return !isDeepStrictEqual((await this.session(origin)).values, old.values);
  }

  /** Stops this app's calls for as long as the target asks. It returns false if that would hold the run up for too long. */
  rest(ms: number): boolean {
    const isBearable = performance.now() + ms <= this.servedAt + tolerances.limitedMs;
    if (isBearable) this.pacer.pause(Math.max(ms, tolerances.shortestRestMs));
    return isBearable;
  }

  /** The same headers with made-up credentials in them. */
  forge(headers: Record<string, string>): Record<string, string> {
    const forged = this.app.credentials.map((name) => {
      const value = headers[name] ?? "";
      const wrong = /^Basic /i.test(value) ? btoa(`${randomWord(12)}:${randomWord(12)}`) : randomWord(24);
      return [name, value.slice(0, value.length - credentialIn(value).length) + wrong];
    });
    return { ...headers, ...Object.fromEntries(forged) };
  }
}

export const canLogInAgain = ({ key }: App, { config }: Settings): boolean =>
  typeof key === "object" || Boolean(config.setup?.length);
