import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isObject, type JsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/json-text.ts";
import { commandLine } from "../../base/shell.ts";
import { describeSeconds } from "../../base/time.ts";
import { tolerances } from "../config/tolerances.ts";
import { Untested } from "../scenario/endings.ts";
import { preloadFaketime } from "../target/faketime.ts";
import { type Child, describeEnd, endOf, launch, runCommand } from "../target/process.ts";
import type { Payout, Provider } from "./provider.ts";
import type { DrillRedis } from "./redis.ts";
import type { ProviderServer } from "./server.ts";

export type Step = "send" | "replay" | "queue" | "reconcile";

export interface ClientCommand {
  command: string[];
  /** All that it gets of the caller's environment. */
  env: Record<string, string>;
  stepMs: number;
  /** `faketime`, or a command that moves the client's clock forward. */
  clock?: string;
}

/** Where the client works during one drill. */
export interface Place {
  server: ProviderServer;
  folder: string;
  redis?: DrillRedis;
}

/** The client does not do a step. */
export class Unsupported extends Untested {}

/** A step had to be stopped. */
export class Stopped extends Error {
  /** It had gone quiet, with nothing that it could have been waiting for. */
  readonly isHung: boolean;

  constructor(message: string, isHung: boolean) {
    super(message);
    this.isHung = isHung;
  }
}

const NOT_DONE_HERE = 64;

export const isClockCommand = (clock: string | undefined): clock is string =>
  clock !== undefined && clock !== "faketime";

/** The client under test, as one drill runs it: a new process for each step, and one folder for them all. */
export class Client {
  readonly #given: ClientCommand;
  readonly #provider: Provider;
  readonly #place: Place;
  /** How much of the drill's jump the client's Redis and clock command have been given. */
  movedSeconds = 0;
  /** How the last step ended, and the end of what it printed. */
  lastWords = "";

  constructor(given: ClientCommand, provider: Provider, place: Place) {
    this.#given = given;
    this.#provider = provider;
    this.#place = place;
  }

  /** Runs a step, and returns the JSON objects that it printed, one per line. */
  run(step: Step, payouts: Payout[] = [], timeoutMs: number = tolerances.clientTimeoutMs): Promise<JsonObject[]> {
    return this.#run(step, payouts, timeoutMs);
  }

  /** Runs `send` in two processes, which get the same lines at the same moment, once they have had time to load. */
  async sendTwiceAtOnce(payouts: Payout[], loadMs: number, onProcessEnd?: () => void): Promise<void> {
    await this.#run("send", payouts, tolerances.clientTimeoutMs, { processes: 2, loadMs, onProcessEnd });
  }

  /** Whether the client has written to its state directory, or connected to the relayed Redis. */
  hasVisibleState(): boolean {
    const { folder, redis } = this.#place;
    return readdirSync(folder).length > 0 || redis?.wasUsed() === true;
  }

  /** Runs a step that the drill can do without, and says whether the client does it. */
  tryTo(step: Step): Promise<boolean> {
    return this.run(step).then(
      () => true,
      (error) => (error instanceof Unsupported ? false : Promise.reject(error)),
    );
  }

  #variables(timeoutMs: number): Record<string, string> {
    const { server, folder, redis } = this.#place;
    return {
      ONCEPROOF_URL: server.url,
      ONCEPROOF_API_KEY: this.#provider.apiKey,
      ONCEPROOF_STATE: folder,
      ONCEPROOF_NOW: new Date(this.#provider.now()).toISOString(),
      ONCEPROOF_TIMEOUT_MS: String(timeoutMs),
      ...(redis && { REDIS_URL: redis.url }),
    };
  }

  async #catchUp(timeoutMs: number): Promise<void> {
    const { clock } = this.#given;
    const seconds = this.#provider.jumpedSeconds - this.movedSeconds;
    if (seconds <= 0) return;
    this.movedSeconds += seconds;
    await this.#place.redis?.age(seconds);
    if (!isClockCommand(clock)) return;
    const env = { ...this.#variables(timeoutMs), ONCEPROOF_ADVANCE_SECONDS: String(seconds) };
    await runCommand(clock, { what: "--clock command", folder: ".", env });
  }

  #launch(command: string[], input: Promise<string>, timeoutMs: number): Child {
    const env = { ...this.#given.env, ...this.#variables(timeoutMs) };
    if (this.#given.clock !== "faketime") return launch(command, { env, input });
    const faked = preloadFaketime(`exec ${commandLine(command)}`);
    const child = launch(faked.command, { env: { ...env, FAKETIME: `+${this.#provider.aheadSeconds}` }, input });
    return { ...child, kill: () => child.kill().then(faked.tidy) };
  }

  async #run(
    step: Step,
    payouts: Payout[],
    timeoutMs: number,
    { processes = 1, loadMs = 0, onProcessEnd = (): void => {} } = {},
  ): Promise<JsonObject[]> {
    const provider = this.#provider;
    await this.#catchUp(timeoutMs);
    const wasKilled = provider.log.some(({ handling }) => handling.gets === "killed");
    const limitMs = this.#given.stepMs * (wasKilled ? tolerances.stepsAfterKill : 1);
    const input = sleep(loadMs, payouts.map((payout) => `${JSON.stringify(payout)}\n`).join(""));
    const children = Array.from({ length: processes }, () =>
      this.#launch([...this.#given.command, step], input, timeoutMs),
    );
    const kill = async (): Promise<void> => void (await Promise.all(children.map((child) => child.kill())));
    provider.client = {
      step: provider.client.step + 1,
      timeoutMs,
      holdLimitMs: limitMs * tolerances.clientHoldShare,
      kill,
    };
    const ends = await Promise.all(children.map((child) => endOf(child, limitMs).finally(onProcessEnd)));
    await kill();
    // On a busy machine, a request that the client gave up on could else be taken after the next jump, and pay again.
    await this.#place.server.drain();

    const at = Math.max(0, ends.indexOf(undefined));
    const [end, child] = [ends[at], children[at] as Child];
    const how = end === undefined ? `was stopped after ${describeSeconds(limitMs / 1000)}` : describeEnd(end);
    this.lastWords = `\`${step}\` ${how}${child.log() && `, and printed:\n${child.log()}`}`;
    if (end === NOT_DONE_HERE) {
      throw new Unsupported(`The client does not do \`${step}\`: it exited with ${NOT_DONE_HERE}.`);
    }
    if (end !== undefined) return child.stdout().split("\n").map(parseJson).filter(isObject);
    if (wasKilled || children.length > 1) {
      const advice = "Raise --step-timeout, or let --redis and --clock end a dead process's lock.";
      throw new Stopped(`\`${step}\` ${how}. It may have been waiting for another process's lock. ${advice}`, false);
    }
    if (this.#given.clock === "faketime") {
      throw new Stopped(
        `\`${step}\` ${how}. libfaketime can hang timed waits. If it is only slow, raise --step-timeout.`,
        false,
      );
    }
    const quietMs = provider.now() - (provider.log.at(-1)?.at ?? 0);
    throw new Stopped(`\`${step}\` ${how}. If it is only slow, raise --step-timeout.`, quietMs >= limitMs / 2);
  }
}
