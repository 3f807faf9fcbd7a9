// A driver for `onceproof sdk`: ky with a key on each call, and an order of as many lines as its argument says.
import { randomUUID } from "node:crypto";
import ky from "ky";
import { eachCall, keyHeader, timeout, url } from "../../examples/sdks/calls.js";

const client = ky.create({ prefixUrl: url, timeout, retry: { methods: ["post"] } });
const lines = Array.from({ length: Number(process.argv[2]) }, (_, at) => ({ sku: `sku-${at}`, amount: 100 + at }));
await eachCall(({ marker, key = randomUUID() }) =>
  client.post("orders", { json: { marker, lines }, headers: keyHeader(key) }).json(),
);
