import { readFileSync } from "node:fs";
import Stripe from "stripe";
import { expect } from "vitest";
import { drill } from "../../api/drill.ts";
import { loadProvider, startPayouts } from "../../api/drill-provider.ts";
import { answered } from "../../runner/drill/handling.ts";
import { Provider } from "../../runner/drill/provider.ts";
import { ruleById } from "../../spec/rules/all.ts";
import { levelOf } from "../../spec/rules/rule.ts";
import { ROOT, test } from "../../testing/machine.ts";

test("replies and errors are dated by the drill's clock", async ({ keep }) => {
  const provider = new Provider();
  const { url } = await keep(startPayouts(provider));
  provider.jumpTo(60 * 3600);
  const dated = async (key) => {
    const { status, headers } = await fetch(`${url}/v1/payouts`, { headers: { authorization: `Bearer ${key}` } });
    return [status, Math.round((Date.parse(headers.get("date")) - Date.now()) / 3_600_000)];
  };
  expect([await dated(provider.apiKey), await dated("wrong")]).toEqual([
    [200, 60],
    [401, 60],
  ]);
  provider.onLookup = () => answered(503);
  expect(await dated(provider.apiKey)).toEqual([503, 60]);
});

test("the stripe SDK pays, replays, pages, filters and retrieves", async ({ keep }) => {
  const provider = new Provider((await loadProvider("stripe")).format);
  const { port } = new URL((await keep(startPayouts(provider))).url);
  const sdk = (key) => new Stripe(key, { host: "127.0.0.1", port, protocol: "http", telemetry: false }).transfers;
  const transfers = sdk(provider.apiKey);
  const pay = (n, more) =>
    transfers.create(
      {
        amount: n,
        currency: "gbp",
        destination: `s${n % 2}`,
        transfer_group: `g${n}`,
        metadata: { invoice: `i${n}` },
        ...more,
      },
      { idempotencyKey: `k${n}` },
    );
  const amounts = async (query) =>
    (await transfers.list(query).autoPagingToArray({ limit: 99 })).map(({ amount }) => amount);
  const [first] = [await pay(1), await pay(2), await pay(3)];
  expect(await transfers.retrieve(first.id)).toMatchObject({ object: "transfer", metadata: { invoice: "i1" } });
  expect((await pay(1)).lastResponse.headers["idempotent-replayed"]).toBe("true");
  await expect(pay(1, { amount: 9 })).rejects.toMatchObject({ type: "StripeIdempotencyError" });
  await expect(pay(4, { iban: "x" })).rejects.toMatchObject({ code: "parameter_unknown", param: "iban" });
  await expect(transfers.retrieve("tr_none")).rejects.toMatchObject({ statusCode: 404, code: "resource_missing" });
  await expect(sdk("sk_test_wrong").list()).rejects.toMatchObject({ type: "StripeAuthenticationError" });

  provider.jumpTo(24 * 3600);
  expect((await pay(1)).id).not.toBe(first.id);
  expect(await amounts({ limit: 3 })).toEqual([1, 3, 2, 1]);
  expect(await amounts({ limit: 2, ending_before: first.id })).toEqual([2, 3, 1]);
  expect([await amounts({ destination: "s0" }), await amounts({ transfer_group: "g1" })]).toEqual([[2], [1, 1]]);
  expect(await amounts({ created: { lt: first.created + 3600 } })).toEqual([3, 2, 1]);
});

const documented = /```js\n(.*?)```/s.exec(readFileSync(`${ROOT}docs/clients.md`, "utf8"))[1];
const ACME_CLIENT = `const { ONCEPROOF_URL: url, ONCEPROOF_API_KEY: key } = process.env;
if (process.argv[2] !== "send") process.exit(64);
for (const line of require("node:fs").readFileSync(0, "utf8").trim().split("\\n")) {
  const { id, supplier, invoice, amount, currency } = JSON.parse(line);
  const body = JSON.stringify({ ref: id, payee: supplier, invoice, pence: amount, currency });
  require("node:http").request(url + "/payments", { method: "POST", headers: { "x-api-key": key, "x-request-id": id } }, (reply) => reply.resume()).end(body);
}`;

test("the documented module drills a client, and its baseline is refused for another provider", async ({
  cli,
  file,
}) => {
  const rest = ["--only", "client.rerun", "--", "node", file("client.cjs", ACME_CLIENT)];
  const { code, stdout } = await cli(["client", "--provider", file("acme.mjs", documented), "--out", "a", ...rest]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/paid twice: 3.*keeps no record.*--provider \S+acme\.mjs/s),
  ]);
  const edited = file("other.mjs", documented.replace("Wrong", "Bad"));
  for (const provider of ["stripe", "payouts", edited]) {
    expect(await cli(["client", "--provider", provider, "--baseline", "a/report.json", ...rest])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("The baseline is for"),
    });
  }
});

test.for([
  ["export default {", "cannot be loaded as a JavaScript module"],
  [documented.replace("6 * 60 * 60", "60"), "keyLifetimeSeconds: expected an hour or more"],
  [documented.replace("read(", "parse("), "read: expected a function"],
  [documented.replace("read(", "async read("), "not a promise"],
  [documented.replace("amount: pence", "amount: String(pence)"), "pay.amount: expected number"],
  [documented.replace("JSON.parse", "JSON.read"), "The provider acme failed on a request: JSON.read is not a function"],
])("a wrong module is named as the cause (%#)", async ([code, message], { file }) => {
  const command = ["node", file("client.cjs", ACME_CLIENT)];
  await expect(drill({ provider: file("wrong.mjs", code), command })).rejects.toThrow(message);
});

test("Retry-After is a must under payouts, and a should under stripe", async () => {
  const levelUnder = async (name) => levelOf(ruleById("client.retry-after"), (await loadProvider(name)).contract);
  expect([await levelUnder("payouts"), await levelUnder("stripe")]).toEqual(["must", "should"]);
  await expect(loadProvider("paypal")).rejects.toThrow('There is no provider "paypal"');
});

test("payouts replays a key, refuses another body under it, and refuses what its schema does", async ({ keep }) => {
  const provider = new Provider();
  const { url } = await keep(startPayouts(provider));
  const post = async (key, more) => {
    const body = JSON.stringify({ supplier: "s", amount: 5, currency: "GBP", metadata: { reference: "r" }, ...more });
    const headers = { authorization: `Bearer ${provider.apiKey}`, "idempotency-key": key };
    const reply = await fetch(`${url}/v1/payouts`, { method: "POST", headers, body });
    return [reply.status, reply.headers.get("idempotent-replay")].join(" ").trim();
  };
  expect([await post("k"), await post("k"), await post("k", { amount: 6 })]).toEqual(["201", "201 true", "422"]);
  expect([await post("k".repeat(256)), await post("j", { amount: 0.5 }), await post("j")]).toEqual([
    "400",
    "400",
    "201",
  ]);
  expect(provider.log.filter(({ isPayment }) => isPayment)).toHaveLength(2);
});
