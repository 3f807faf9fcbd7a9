import type { Socket } from "node:net";
import { tolerances } from "../config/tolerances.ts";
import { Inbox } from "./inbox.ts";
import type { Protocol, Reply, Request } from "./protocol.ts";
import type { Decision, RoundTrip } from "./round-trip.ts";
import type { MessageDirection, OversizeListener } from "./size-limit.ts";
import type { Line } from "./switchboard.ts";

const isFull = (inbox: Inbox): boolean => inbox.bytes.length > tolerances.relayedBytes;

/**
 * Carries one connection, a round trip at a time. A pipeline is fed to the dependency request by request, so a fault at
 * one of them finds the later ones not yet done.
 */
export class Link {
  readonly #target: Socket;
  readonly #dependency: Socket;
  readonly #protocol: Protocol;
  readonly #line: Line;
  readonly #onOversize: OversizeListener;
  readonly #requests = new Inbox();
  readonly #replies = new Inbox();
  #due: { trip?: RoundTrip; isAwaited: boolean } | undefined;
  #isMoving = false;
  #isHeld = false;

  constructor(target: Socket, dependency: Socket, protocol: Protocol, line: Line, onOversize: OversizeListener) {
    this.#target = target;
    this.#dependency = dependency;
    this.#protocol = protocol;
    this.#line = line;
    this.#onOversize = onOversize;
    target.on("data", (chunk: Buffer) => this.#receive(target, this.#requests, chunk));
    dependency.on("data", (chunk: Buffer) => this.#receive(dependency, this.#replies, chunk));
    dependency
      .on("error", () => dependency.destroy())
      .on("close", () => {
        protocol.close?.();
        void this.#move();
      });
    target.on("end", () => {
      if (this.#isHeld) target.destroy();
      // What the target wrote before it left is still passed on, but not waited for without end.
      setTimeout(() => target.destroy(), tolerances.graceMs).unref();
      void this.#move();
    });
    target.on("close", () => dependency.destroy());
  }

  /** A full inbox may hold many small messages, so it pauses its socket. Only one incomplete message is oversize. */
  #receive(socket: Socket, inbox: Inbox, chunk: Buffer): void {
    inbox.add(chunk);
    if (isFull(inbox)) socket.pause();
    void this.#move();
  }

  #rejectOversize(direction: MessageDirection): undefined {
    this.#onOversize(direction);
    this.#target.destroy();
  }

  async #move(): Promise<void> {
    if (this.#isMoving) return;
    this.#isMoving = true;
    try {
      for (let step = this.#next(); step; step = this.#next()) await step;
      if (this.#dependency.destroyed) this.#leave(this.#replies.take());
      else if (this.#target.readableEnded && this.#requests.bytes.length === 0) this.#dependency.end();
    } catch {
      // The bytes are not of this protocol, or an interceptor failed.
      this.#target.destroy();
    } finally {
      this.#isMoving = false;
      if (!isFull(this.#requests)) this.#target.resume();
      if (!isFull(this.#replies)) this.#dependency.resume();
    }
  }

  #leave(last: Buffer): void {
    if (this.#target.writable) this.#target.end(last, () => this.#target.destroy());
  }

  /** Starts to pass on the next whole reply or request, if there is one. */
  #next(): Promise<void> | undefined {
    if (!this.#target.writable) return undefined;
    if (this.#protocol.isStream) {
      if (this.#replies.bytes.length > 0) this.#target.write(this.#replies.take());
      if (this.#requests.bytes.length > 0 && this.#dependency.writable) this.#dependency.write(this.#requests.take());
      return undefined;
    }
    if (this.#replies.bytes.length > 0) {
      const reply = this.#due && this.#protocol.reply(this.#replies.bytes);
      if (reply) return this.#passReply(reply);
      if (!this.#due) this.#target.write(this.#replies.take(this.#protocol.unasked(this.#replies.bytes)));
      if (isFull(this.#replies)) return this.#rejectOversize("response");
    }
    if (this.#due?.isAwaited || this.#requests.bytes.length === 0 || !this.#dependency.writable) return undefined;
    const request = this.#protocol.request(this.#requests.bytes);
    if (!request && isFull(this.#requests)) return this.#rejectOversize("request");
    return request && this.#passRequest(request);
  }

  async #passRequest({ length, trip: described, reply, ownAnswer, prepare }: Request): Promise<void> {
    const bytes = this.#requests.take(length);
    if (ownAnswer) return void this.#target.write(ownAnswer);
    const trip = described && this.#line.open(described);
    if (trip && !(await this.#mayPass(this.#line.onRequest(trip)))) return;
    const prelude = await prepare?.();
    if (this.#target.destroyed) return;
    if (reply !== "none") this.#due = { trip, isAwaited: reply === "awaited" };
    if (prelude) this.#dependency.write(prelude);
    this.#dependency.write(bytes);
  }

  async #passReply({ length, isInTransaction, kind }: Reply): Promise<void> {
    const bytes = this.#replies.take(length);
    if (kind === "push") this.#target.write(bytes);
    if (kind) return;
    const trip = this.#due?.trip;
    this.#due = undefined;
    const text = bytes.toString("utf8", 0, tolerances.searchedReplyBytes);
    if (!trip || (await this.#mayPass(this.#line.onReply(trip, { text, isInTransaction })))) this.#target.write(bytes);
  }

  async #mayPass(decision: Decision): Promise<boolean> {
    this.#isHeld = typeof decision !== "string";
    if ((this.#isHeld && this.#target.readableEnded) || (await decision) === "cut") this.#target.destroy();
    this.#isHeld = false;
    return !this.#target.destroyed;
  }
}
