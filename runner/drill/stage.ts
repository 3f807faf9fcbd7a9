import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onExit } from "signal-exit";
import { Problem, reasonOf } from "../../base/problem.ts";
import { randomWord } from "../../base/random.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { Dependency } from "../config/dependencies.ts";
import type { History } from "../history/history.ts";
import { type Diagnosis, type Fault, type Hints, neverPaid, paidTwice } from "./audit.ts";
import { Client, type ClientCommand, isClockCommand } from "./client.ts";
import type { ProviderModule } from "./formats/format.ts";
import { type Payout, Provider } from "./provider.ts";
import { type DrillRedis, openRedis } from "./redis.ts";
import { serveProvider } from "./server.ts";

/** What the drills of one client share. */
export interface Setup {
  client: ClientCommand;
  format: ProviderModule;
  redis?: Dependency;
  secrets: Secrets;
  history: History;
  /** What the drills so far have done to the client's surroundings. */
  moved: { byCommandSeconds: number; isRedisUsed: boolean; hasOlderKeys: boolean };
}

/** What a drill is given. Its functions may be taken out of it. */
export interface DrillStage {
  provider: Provider;
  client: Client;
  url: string;
  redis?: DrillRedis;
  /** How long the provider keeps a key. */
  windowSeconds: number;
  /** What the checks have found. */
  faults: Fault[];
  /** What even a pass of this drill leaves open, as lines of "Not shown". */
  notShown: string[];
  /** Runs `work` with a provider, a state directory and a Redis relay of its own. Its requests are not judged. */
  runIsolated<T>(work: (stage: DrillStage) => Promise<T>): Promise<T>;
  /** Payouts that the client is to make. The suppliers are made up. */
  newPayouts(count: number, shape?: (at: number) => Partial<Payout>): Payout[];
  /** Puts a payment in the provider's list that the client did not make. */
  payBehindItsBack(payout: Payout): void;
  check(holds: boolean, expected: string, seen: string, about?: Payout[], diagnosis?: Diagnosis): boolean;
  checkNoneTwice(hints?: Hints): void;
  checkPaidOnce(hints?: Hints): void;
}

function payoutMaker(provider: Provider): DrillStage["newPayouts"] {
  const batch = randomWord(6);
  return (count, shape) =>
    Array.from({ length: count }, (_, at) => {
      const n = provider.expected.length + 1;
      const usual = {
        id: `po-${batch}-${n}`,
        supplier: `drill-supplier-${n}`,
        invoice: `inv-${batch}-${n}`,
        amount: 12_000 + 350 * n,
      };
      const payout = { ...usual, currency: "GBP", ...shape?.(at) };
      provider.expect(payout);
      return payout;
    });
}

function stageOf(setup: Setup, provider: Provider, client: Client, url: string, redis?: DrillRedis): DrillStage {
  const faults: Fault[] = [];
  return {
    provider,
    client,
    url,
    redis,
    windowSeconds: provider.format.keyLifetimeSeconds,
    faults,
    notShown: [],
    runIsolated: (work) => onStage(setup, work),
    newPayouts: payoutMaker(provider),
    payBehindItsBack: provider.pay,
    check(holds, expected, seen, about = [], diagnosis = {}) {
      if (!holds) faults.push({ ...diagnosis, expected, seen, about });
      return holds;
    },
    checkNoneTwice: (hints) => void faults.push(...paidTwice(provider, hints)),
    checkPaidOnce: (hints) => void faults.push(...paidTwice(provider, hints), ...neverPaid(provider, client.lastWords)),
  };
}

/** Gives `work` a provider, a ledger, a state folder and a Redis relay of its own. */
export async function onStage<T>(setup: Setup, work: (stage: DrillStage) => Promise<T>): Promise<T> {
  const { format, moved } = setup;
  // A command cannot move its clock back, so each drill starts where the one before left it.
  const provider = new Provider(format, moved.byCommandSeconds);
  setup.secrets.add("ONCEPROOF_API_KEY", provider.apiKey);
  const redis = setup.redis && (await openRedis(setup.redis));
  const server = await serveProvider(provider);
  const folder = mkdtempSync(join(tmpdir(), "onceproof-drill-"));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  const forget = onExit(removeFolder, { alwaysLast: true });
  const client = new Client(setup.client, provider, { server, folder, redis });

  return work(stageOf(setup, provider, client, server.url, redis)).finally(async () => {
    if (isClockCommand(setup.client.clock)) moved.byCommandSeconds += client.movedSeconds;
    moved.isRedisUsed ||= redis?.wasUsed() ?? false;
    await server.stop();
    forget();
    removeFolder();
    if ((await redis?.close())?.hasOlderKeys) moved.hasOlderKeys = true;
    if (provider.defect)
      throw new Problem(`The provider ${format.name} failed on a request: ${reasonOf(provider.defect)}`);
  });
}
