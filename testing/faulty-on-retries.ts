import express from "express";
import { echoing, md5, onLongKey, post, selectThenInsert, service } from "./orders-service.ts";

/** Drops a record whose reply is too large for it, as a cache with a limit on its items does. */
class SmallItems extends Map {
  get(name) {
    const record = super.get(name);
    return JSON.stringify(record?.reply ?? "").length > 64 * 1024 ? undefined : record;
  }
}

const scopedBy = (header) =>
  service({ nameOf: (request, key) => key && md5([request.get("authorization"), request.get(header), key]) });
const violation = { status: 500, body: { error: "duplicate key value violates unique constraint" } };
const start = (body) => JSON.stringify(body, Object.keys(body).sort()).slice(0, 8192);

/** Services that only a real client's retry shows up. `advised` lists the shoulds that each fails. */
export const faultyOnRetries = [
  ...["traceparent", "X-Request-Id", "User-Agent", "Accept-Encoding"].flatMap((header) =>
    [{}, { sink: undefined }].map((config) => ({
      name: `looks keys up by ${header} too${config === { sink: undefined } ? ", with only its URL known" : ""}`,
      app: scopedBy(header),
      config,
      only: ["replay"],
      fails: ["replay.headers"],
      says: `a retry with another ${header}: no new send`,
    })),
  ),
  {
    name: "lets a unique constraint answer each repeat in flight",
    app: service({ inProgress: violation }),
    only: ["flight"],
    advised: ["flight.clean"],
  },
  {
    name: "lets a unique constraint answer each repeat in flight, under a contract that says 409",
    app: service({ inProgress: violation }),
    config: { override: { inFlight: { reply: { status: 409 } } } },
    only: ["flight.timeout", "flight.race", "flight.clean"],
    fails: ["flight.timeout"],
  },
  ...[{}, { sink: undefined }].map((config) => ({
    name: `selects and then inserts, and does not catch the violation${config === { sink: undefined } ? ", with only its URL known" : ""}`,
    app: service(() => ({ before: [selectThenInsert((_, next) => next(new Error(violation.body.error)))] })),
    config,
    only: ["flight.race", "flight.clean"],
    advised: ["flight.clean"],
  })),
  {
    name: "has a key column of 255 characters",
    app: service({ before: [onLongKey((_, __, next) => next(new Error("value too long")))] }),
    only: ["key"],
    advised: ["key.oversize"],
  },
  {
    name: "has a key column of 255 characters, under a contract that says 400",
    app: service({ before: [onLongKey((_, __, next) => next(new Error("value too long")))] }),
    config: { override: { key: { maxLength: 255, invalid: { status: 400 } } } },
    only: ["key"],
    fails: ["key.length"],
  },
  {
    name: "goes on unprotected when its cache refuses a long key",
    app: service({ nameOf: (_, key) => (key?.length <= 250 ? key : undefined) }),
    only: ["key"],
    fails: ["replay.once"],
    advised: ["key.oversize"],
  },
  {
    name: "goes on unprotected when its cache refuses a long key, with only its URL known",
    app: service({ nameOf: (_, key) => (key?.length <= 250 ? key : undefined) }),
    config: { sink: undefined },
    only: ["key"],
    advised: ["key.oversize"],
  },
  {
    name: "sends, and then fails to insert a long key",
    app: service((sinkUrl) => ({
      before: [
        express.json(),
        onLongKey((request, _, next) => post(sinkUrl, request.body).then(() => next(new Error("value too long")))),
      ],
    })),
    only: ["key"],
    fails: ["replay.once"],
    advised: ["key.oversize"],
  },
  {
    name: "has a cache that drops large replies",
    app: service(() => ({ ...echoing(), records: new SmallItems() })),
    only: ["replay", "body"],
    fails: ["replay.once"],
  },
  {
    name: "has a cache that drops large replies, with only its URL known",
    app: service(() => ({ ...echoing(), records: new SmallItems() })),
    config: { sink: undefined },
    only: ["replay", "body"],
    fails: ["replay.response"],
  },
  {
    name: "stores replies in a column that cuts them at 64 KB",
    app: service({
      ...echoing(),
      replayed: (reply) => ({ ...reply, body: JSON.stringify(reply.body).slice(0, 65_535) }),
    }),
    only: ["replay.once", "replay.response"],
    fails: ["replay.response"],
  },
  {
    name: "compares only the first 8 KB of a body",
    app: service({ ...echoing(), isSameBody: (one, other) => start(one) === start(other) }),
    config: { request: { path: "/orders", body: { reference: "{{marker}}", amount: 100 } } },
    only: ["replay", "body"],
    advised: ["body.different"],
    says: "last character of a 256 KB text",
  },
];
