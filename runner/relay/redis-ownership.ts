import { tolerances } from "../config/tolerances.ts";
import {
  canCreateKey,
  formatKeyId,
  getCrossDatabaseKeyId,
  getWrittenKeys,
  isKnownCommand,
  isMovingCommand,
  isScriptCommand,
} from "./redis-commands.ts";
import type { ExecutedCommand } from "./redis-monitor.ts";

/**
 * - `probing`: an EXISTS is in flight, and no other client has written the key since just before it.
 * - `absent`: the key did not exist, and no command that can create it has run since.
 * - `created`: it was absent, then a relayed command created it, and no other client has written it since.
 * - `foreign`: it may hold another client's data. A probe that finds it absent ends this state.
 * - `excluded`: it is foreign for the rest of the run.
 */
type KeyState = "probing" | "absent" | "created" | "foreign" | "excluded";

const DELETING_COMMANDS = /^(DEL|UNLINK)$/;
/** MONITOR reports these when they block, and not when they later write their destination. */
const BLOCKING_MOVES = /^(BLMOVE|BRPOPLPUSH)$/;

/** Decides which keys the run owns, from the commands of all clients in the order in which Redis executed them. */
export class KeyOwnership {
  readonly #states = new Map<string, KeyState>();
  /** In a `complete` database, a key without a state is absent. */
  readonly #listings = new Map<number, "scanning" | "complete">();
  /** The destinations of relayed blocking moves, by source. */
  readonly #moveDestinations = new Map<string, Set<string>>();
  readonly #onDisowned: (keyId: string) => void;

  /** `onDisowned` is called for each created key that the run stops owning, unless the key was deleted. */
  constructor(onDisowned: (keyId: string) => void) {
    this.#onDisowned = onDisowned;
  }

  isOwned(keyId: string): boolean {
    return this.#states.get(keyId) === "created";
  }

  listOwnedKeys(): string[] {
    return [...this.#states.keys()].filter((keyId) => this.isOwned(keyId));
  }

  needsProbe(keyId: string): boolean {
    const state = this.#getState(keyId);
    return state === undefined || state === "foreign";
  }

  /** Must be called at a position in the command stream that precedes the EXISTS. */
  beginProbe(keyId: string): void {
    if (this.needsProbe(keyId)) this.#states.set(keyId, "probing");
  }

  endProbe(keyId: string, isAbsent: boolean): void {
    if (this.#states.get(keyId) === "probing") this.#states.set(keyId, isAbsent ? "absent" : "foreign");
  }

  /** Must be called at a position in the command stream that precedes the first SCAN. */
  beginListing(database: number): void {
    this.#listings.set(database, "scanning");
  }

  endListing(database: number, existingKeyIds: string[]): void {
    if (!this.#listings.has(database)) return;
    for (const keyId of existingKeyIds) if (!this.#states.has(keyId)) this.#states.set(keyId, "foreign");
    this.#listings.set(database, "complete");
  }

  /** Discards all evidence. */
  reset(): void {
    for (const keyId of this.listOwnedKeys()) this.#onDisowned(keyId);
    for (const [keyId, state] of this.#states) if (state !== "excluded") this.#states.delete(keyId);
    this.#listings.clear();
  }

  recordCommand({ database, command, args, isRelayed }: ExecutedCommand): void {
    // MONITOR reports each command that a script runs.
    if (isScriptCommand(command)) return;
    if (command === "SWAPDB") this.reset();
    const crossDatabaseKeyId = getCrossDatabaseKeyId(command, args);
    if (crossDatabaseKeyId !== undefined) this.#markForeign(crossDatabaseKeyId);

    // Any argument of another client's module command or renamed command may be a key.
    const keys = isRelayed || isKnownCommand(command) ? getWrittenKeys(command, args) : args;
    const keyIds = keys.map((key) => formatKeyId(database, key));
    if (DELETING_COMMANDS.test(command)) for (const keyId of keyIds) this.#recordDeletion(keyId, isRelayed);
    else if (!isRelayed) this.#recordForeignWrite(command, keyIds);
    else if (isMovingCommand(command)) this.#recordRelayedMove(command, keyIds);
    else if (canCreateKey(command)) for (const keyId of keyIds) this.#markCreated(keyId);
  }

  #getState(keyId: string): KeyState | undefined {
    const isListed = this.#listings.get(Number.parseInt(keyId, 10)) === "complete";
    return this.#states.get(keyId) ?? (isListed ? "absent" : undefined);
  }

  #recordDeletion(keyId: string, isRelayed: boolean): void {
    const state = this.#states.get(keyId);
    if (state === undefined || state === "probing" || state === "excluded") return;
    // A target that deletes another client's key and sets it again has replaced that key's value.
    this.#states.set(keyId, isRelayed && state === "foreign" ? "excluded" : "absent");
  }

  #recordForeignWrite(command: string, keyIds: string[]): void {
    for (const keyId of keyIds) this.#markForeign(keyId);
    if (BLOCKING_MOVES.test(command) && keyIds[1] !== undefined) this.#states.set(keyIds[1], "excluded");
  }

  /** Another client's data stays foreign under a new key. */
  #recordRelayedMove(command: string, [source = "", destination = ""]: string[]): void {
    const sourceState = this.#getState(source);
    if (sourceState === "absent" || sourceState === "created") this.#markCreated(destination);
    else this.#markForeign(destination);
    if (!BLOCKING_MOVES.test(command)) return;
    this.#moveDestinations.set(source, (this.#moveDestinations.get(source) ?? new Set<string>()).add(destination));
  }

  #markCreated(keyId: string): void {
    if (this.#getState(keyId) === "absent") this.#states.set(keyId, "created");
  }

  #markForeign(keyId: string): void {
    const destinations = this.#moveDestinations.get(keyId) ?? [];
    this.#moveDestinations.delete(keyId);
    for (const destination of destinations) this.#markForeign(destination);

    const state = this.#states.get(keyId);
    if (state === "excluded") return;
    if (state === "created") this.#onDisowned(keyId);
    // Without listings, writes to keys that the target never uses need no memory.
    if (this.#states.size > 2 * tolerances.listedRedisKeys) this.#listings.clear();
    if (state !== undefined || this.#listings.has(Number.parseInt(keyId, 10))) this.#states.set(keyId, "foreign");
  }
}
