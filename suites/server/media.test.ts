import express from "express";
import { XMLParser } from "fast-xml-parser";
import multer from "multer";
import { expect } from "vitest";
import { fingerprint } from "../../reference-server/fingerprint.ts";
import { specUnder } from "../../runner/config/contract.ts";
import { contentTypeOf, writeBody } from "../../runner/http/body.ts";
import { bundled } from "../../spec/bundled.ts";
import { test } from "../../testing/machine.ts";
import { findingsOf, having, runReplaced, runService } from "../../testing/targets.ts";

const JSON_API = "application/vnd.api+json";
const FIELDS = { reference: "{{marker}}", note: "two words", amount: 100, gift: true, tags: ["a", "b"] };
const UPLOAD = { ...FIELDS, scan: { filename: "scan.txt", contentType: "text/plain", content: "page one" } };
const ONLY = { only: ["send", "carrier", "replay", "body"] };

/** An orders API. `read` gives the order that a parsed request holds, and `compared` the part that makes it a repeat. */
function orders(parser, read, compared = (order) => order) {
  return (sinkUrl) => {
    const records = new Map();
    const app = express().post("/orders", parser, async (request, response) => {
      const order = read(request);
      if (!order?.reference) return response.sendStatus(400);
      const [key, print] = [
        request.get("idempotency-key"),
        fingerprint("", JSON.parse(JSON.stringify(compared(order)))),
      ];
      const send = () => fetch(sinkUrl, { method: "POST", body: JSON.stringify(order) });
      const record = (key && records.get(key)) || { id: crypto.randomUUID(), print, sent: send() };
      records.set(key, record);
      if (record.print !== print) return response.sendStatus(422);
      response.status((await record.sent).ok ? 201 : 502).json({ id: record.id });
    });
    return app.use((_error, _request, response, _next) => response.sendStatus(400));
  };
}

const withScan = ({ body, file }) => file && { ...body, scan: [file.originalname, file.mimetype, `${file.buffer}`] };
const insisting = (request, response, next) =>
  request.get("content-type") === JSON_API ? next() : response.sendStatus(415);
/** As a schema reads it: text is trimmed, 0 is false, and an empty element is none. */
function fromXml({ body }) {
  const { gift, ...order } = new XMLParser({ ignoreAttributes: false }).parse(body).order ?? {};
  return Object.fromEntries(Object.entries({ ...order, gift: Boolean(gift) }).filter(([, value]) => value !== ""));
}

const SERVICES = {
  multer: [orders(multer().single("scan"), withScan), { encoding: "multipart", body: UPLOAD }],
  "a form with repeated names": [
    orders(express.urlencoded({ extended: false }), ({ body }) => body.tags !== undefined && body),
    { contentType: "application/x-www-form-urlencoded; charset=utf-8", lists: "repeat", body: FIELDS },
  ],
  "a form with commas": [
    orders(express.urlencoded({ extended: true }), ({ body }) => ({ ...body, tags: body.tags?.split(",") })),
    { encoding: "form", lists: "comma", body: FIELDS },
  ],
  "JSON:API": [
    orders([insisting, express.json({ type: JSON_API })], ({ body }) => body.data?.attributes),
    { contentType: JSON_API, body: { data: { attributes: FIELDS } } },
  ],
  XML: [
    orders(express.text({ type: "text/xml", verify: (_, __, bytes) => new XMLParser().parse(bytes, true) }), fromXml),
    { contentType: "text/xml", body: { order: { "@currency": "EUR", ...FIELDS } } },
  ],
};

test.concurrent.for(Object.entries(SERVICES))("a correct API on %s fails nothing", async ([, [app, request]]) => {
  const report = await runService(app, { request }, ONLY);
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toEqual(expect.arrayContaining(["replay.once", "body.different", "body.list-order"]));
  expect(having(report, "pass").includes("body.spelling")).toBe(request.contentType === JSON_API);
});

test.concurrent("an API that compares multer's fields and forgets the file fails body.different", async () => {
  const app = orders(multer().single("scan"), withScan, ({ scan, ...fields }) => fields);
  const report = await runService(app, { request: SERVICES.multer[1] }, ONLY);
  expect(having(report, "fail")).toEqual(["body.different"]);
  expect(findingsOf(report).join()).toContain("/scan/");
});

test.concurrent.for(["multer", "XML"])("the reference server reads the body for %s", async (name) => {
  const report = await runReplaced(undefined, { contract: "generic", request: SERVICES[name][1] }, ONLY);
  expect(findingsOf(report)).toEqual([]);
  expect(having(report, "pass")).toContain("body.different");
});

test("a multipart body is the same each time, and the platform's parser reads it", async () => {
  const [body, media] = [{ 'a"b': "é & +", meta: { x: 1 } }, { contentType: "multipart/form-data" }];
  const text = writeBody(body, media);
  expect(writeBody(body, media)).toBe(text);
  const form = await new Response(text, { headers: { "content-type": contentTypeOf(media) } }).formData();
  expect([...form.values()]).toEqual(["é & +", "1"]);
  expect(form.get("meta[x]")).toBe("1");
  expect(writeBody({}, { contentType: 'multipart/form-data; boundary="mine"' })).toBe("--mine--\r\n");
});

test("a form writes a list in each of four ways", () => {
  const written = (lists) => writeBody({ t: ["a", "b"] }, { encoding: "form", lists });
  expect([undefined, "repeat", "brackets", "comma"].map(written)).toEqual([
    "t[0]=a&t[1]=b",
    "t=a&t=b",
    "t[]=a&t[]=b",
    "t=a,b",
  ]);
});

test("a config's media type takes the place of the contract's encoding", () => {
  const encodingUnder = (config) => specUnder(config, bundled.stripe).operation.encoding;
  expect(encodingUnder({ request: { body: FIELDS } })).toBe("form");
  expect(encodingUnder({ request: { contentType: JSON_API } })).toBe("json");
  expect(encodingUnder({ override: { request: { contentType: "multipart/form-data" } } })).toBe("multipart");
  expect(() => encodingUnder({ request: { contentType: "application/soap+xml" } })).toThrow("its root element");
});
