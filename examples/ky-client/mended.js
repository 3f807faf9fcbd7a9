// The same calls, made by onceproof/client, which looks a payout up before it sends it again.
//   onceproof client -- node examples/ky-client/mended.js
import { text } from "node:stream/consumers";
import { createPayer, parsePayouts } from "onceproof/client";
import { api, post } from "./provider.js";

const paymentOf = ({ metadata, ...payment }) => ({ ...payment, ...metadata });
const page = (searchParams) => api.get("v1/payouts", { searchParams }).json();

const provider = {
  send: post,
  lookup: async (reference) => (await page({ reference })).data.map(paymentOf),
  async *list() {
    for (let found = await page({}); ; found = await page({ starting_after: found.data.at(-1).id })) {
      yield* found.data.map(paymentOf);
      if (!found.has_more) return;
    }
  },
};

const payer = createPayer({
  provider,
  folder: process.env.ONCEPROOF_STATE,
  keyLifetimeSeconds: 24 * 60 * 60,
  // ky has retried already.
  attempts: 1,
  concurrency: 64,
  now: () => Date.parse(process.env.ONCEPROOF_NOW) + performance.now(),
});

const print = (items) => console.log(items.map((item) => JSON.stringify(item)).join("\n"));
const step = process.argv[2];
if (step === "send") await payer.send(parsePayouts(await text(process.stdin)));
if (step === "replay") await payer.replay();
if (step === "queue") print(payer.queue());
if (step === "reconcile") print((await payer.reconcile()).paidTwice);
