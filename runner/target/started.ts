import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem.ts";
import { tolerances } from "../config/tolerances.ts";
import { findPortOwner, type PortOwner } from "./port-owner.ts";
import { type Child, describeEnd, launch, stopCommands } from "./process.ts";
import { listProcesses, selectCommandProcesses } from "./process-table.ts";

const portOf = ({ port, protocol }: URL): number => Number(port || (protocol === "https:" ? 443 : 80));

/** Opens a connection and closes it without writing. Returns the address that accepted it, if one did. */
async function probePort(url: URL): Promise<string | undefined> {
  const socket = connect({ port: portOf(url), host: url.hostname.replace(/[[\]]/g, "") });
  const address = await once(socket, "connect", { signal: AbortSignal.timeout(tolerances.graceMs) }).then(
    () => socket.remoteAddress,
    () => undefined,
  );
  socket.destroy();
  return address;
}

/** A target that onceproof runs. */
export class StartedTarget {
  readonly url: string;
  readonly origin: string;
  readonly #launch: () => Child;
  /** Every launch so far. A daemon of an earlier one may still run. */
  readonly #children: Child[] = [];
  #end: number | string | undefined;
  /** Who listened when the port was last checked. It is `undefined` from a kill until the next start has listened. */
  #owner: PortOwner | undefined;
  /** Set once another program has had the port, which voids the run. */
  #conflict: Problem | undefined;

  constructor(command: string, url: string, folder: string, env: Record<string, string | undefined>) {
    this.url = url;
    this.origin = new URL(url).origin;
    const PORT = String(portOf(new URL(url)));
    this.#launch = () => launch(command, { folder, env: { ...process.env, ...env, PORT } });
  }

  get #child(): Child | undefined {
    return this.#children.at(-1);
  }

  async #isListening(): Promise<boolean> {
    return (await probePort(new URL(this.url))) !== undefined;
  }

  /** Returns the port's owner, or `undefined` if nothing listens. Throws if the owner is another program. */
  async #inspectPort(): Promise<PortOwner | undefined> {
    const url = new URL(this.url);
    const address = await probePort(url);
    if (address === undefined) return undefined;
    const owner = await findPortOwner(address, portOf(url), this.#children);
    if (owner.kind !== "foreign") return owner;
    this.#conflict ??= new Problem(
      `Another program answers at ${this.origin}, so nothing is judged: process ${owner.pid} (${owner.programName}) ` +
        "listens there, and `start` did not start it. Stop it, or use another port. " +
        `If it is the target, leave \`start\` out.${this.death() ? `\n${this.death()}` : ""}`,
    );
    throw this.#conflict;
  }

  /** The command has exited with code 0, and left a process that may yet listen. */
  async #hasDaemonized(child: Child): Promise<boolean> {
    return this.#end === 0 && selectCommandProcesses(await listProcesses(), [child]).length > 0;
  }

  async start(limitMs: number = tolerances.commandMs): Promise<void> {
    if (this.#conflict) throw this.#conflict;
    if (await this.#isListening()) {
      if (this.#child) await this.#inspectPort();
      throw new Problem(`Something listens at ${this.origin} before \`start\` has run. Stop it, or leave \`url\` out.`);
    }
    const child = this.#launch();
    this.#children.push(child);
    this.#end = undefined;
    this.#owner = undefined;
    void child.ended.then((end) => {
      if (this.#child === child) this.#end = end;
    });

    const deadline = performance.now() + limitMs;
    for (;;) {
      const death = this.death();
      const hasFailed = death !== undefined && !(await this.#hasDaemonized(child));
      this.#owner = await this.#inspectPort();
      if (this.#owner) return this.checkIsOwn();
      if (hasFailed) throw new Problem(death);
      if (performance.now() > deadline) {
        throw new Problem(
          `The \`start\` command did not listen at ${this.origin} within ${limitMs / 1000} s. ` +
            `It must listen on $PORT. Its log:\n${child.log()}`,
        );
      }
      await sleep(death ? tolerances.countPollMs : tolerances.pollMs);
    }
  }

  log(): string {
    return this.#child?.log() ?? "";
  }

  get #holdsPort(): boolean {
    return this.#owner?.kind === "started" && this.#owner.holder.isOpen();
  }

  /** How it died, with its log, if it has. A command that exited with code 0 lives on in its daemon. */
  death(): string | undefined {
    if (this.#end === undefined || (this.#end === 0 && this.#holdsPort)) return undefined;
    return `The \`start\` command ${describeEnd(this.#end)}. Its log:\n${this.#child?.log() || "(empty)"}`;
  }

  /** Throws if another program has, or has had, the port. It costs one system call while the target holds its socket. */
  async checkPortOwner(): Promise<void> {
    if (this.#conflict) throw this.#conflict;
    if (this.#holdsPort || this.#owner?.kind === "unknown") return;
    const owner = await this.#inspectPort();
    // A socket that is closing has no visible owner either, so "unknown" is remembered only from a start.
    if (owner?.kind === "started") this.#owner = owner;
  }

  /** As `checkPortOwner`. It also throws if the command has failed while its port answers, whoever the owner is. */
  async checkIsOwn(): Promise<void> {
    await this.checkPortOwner();
    if (typeof this.#end === "number" && this.#end !== 0 && (await this.#isListening())) {
      throw new Problem(`Another program answers at ${this.origin}, so nothing is judged. ${this.death()}`);
    }
  }

  /** Starts it again if it has died, and says whether it had. Its port closes before its end is reported. */
  async revive(): Promise<boolean> {
    await this.checkPortOwner();
    if ((this.#end === undefined || this.#end === 0) && (await this.#isListening())) return false;
    await this.kill();
    await this.start();
    return true;
  }

  /** Kills its process group with no chance to save anything, and says whether its port then closed. */
  async kill(): Promise<boolean> {
    await this.#child?.kill();
    for (let tries = 0; tries < tolerances.graceMs / tolerances.pollMs; tries++) {
      if (!(await this.#isListening())) {
        this.#owner = undefined;
        return true;
      }
      await sleep(tolerances.pollMs);
    }
    return false;
  }

  /** Stops every process that it has started, daemons included. */
  async stop(): Promise<void> {
    await stopCommands(this.#children);
  }
}
