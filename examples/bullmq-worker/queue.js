// A BullMQ worker with a dead letter queue, behind the steps of the drills. It knows nothing of ONCEPROOF_NOW.
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { stripe } from "./stripe.js";

const print = (item) => console.log(JSON.stringify(item));

async function reconcile() {
  const seen = new Set();
  for await (const { destination: supplier, metadata } of stripe.transfers.list({ limit: 100 })) {
    const name = JSON.stringify([supplier, metadata.invoice]);
    if (seen.has(name)) print({ supplier, invoice: metadata.invoice });
    seen.add(name);
  }
}

/** Runs the step that the command line names. `pay` gets a payout, with the time at which it was first queued. */
export async function drive(pay) {
  const step = process.argv[2];
  if (step === "reconcile") return reconcile();
  const connection = new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: null });
  const [payouts, deadLetters] = ["payouts", "dead-letters"].map((name) => new Queue(name, { connection }));
  // Finished jobs are kept, so a payout that is given again is not queued again.
  const add = (items, jobIdOf) =>
    payouts.addBulk(items.map((data) => ({ name: "pay", data, opts: { jobId: jobIdOf(data), attempts: 2 } })));

  async function work() {
    const attempt = (job) =>
      pay(job.data).catch(async (error) => {
        if (job.attemptsMade + 1 < job.opts.attempts) throw error;
        await deadLetters.add("unpaid", job.data);
      });
    // The jobs of a worker that died are taken back after two of these intervals, once their locks have expired.
    const worker = new Worker("payouts", attempt, { connection, concurrency: 200, stalledInterval: 1000 });
    while ((await payouts.getJobCountByTypes("waiting", "active", "delayed")) > 0) await sleep(50);
    await worker.close();
  }

  if (step === "send") {
    const lines = (await text(process.stdin)).split("\n").filter(Boolean);
    await add(
      lines.map((line) => ({ ...JSON.parse(line), queuedAt: Date.now() })),
      ({ id }) => id,
    );
    await work();
  }
  if (step === "replay") {
    const letters = await deadLetters.getWaiting();
    await add(
      letters.map(({ data }) => data),
      ({ id }) => `${id}-${crypto.randomUUID()}`,
    );
    await Promise.all(letters.map((letter) => letter.remove()));
    await work();
  }
  if (step === "queue") {
    for (const { data } of await deadLetters.getWaiting())
      print({ id: data.id, ageSeconds: (Date.now() - data.queuedAt) / 1000 });
  }
  await Promise.all([payouts.close(), deadLetters.close()]);
  connection.disconnect();
}
