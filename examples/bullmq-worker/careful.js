// The same worker, which looks a payout up once its key may be near the end of its 24 hours.
//   onceproof client --provider stripe --clock faketime --redis redis://127.0.0.1:6379 -- node examples/bullmq-worker/careful.js
import { drive } from "./queue.js";
import { stripe, transfer } from "./stripe.js";

const TRUSTED_MS = 20 * 60 * 60 * 1000;

await drive(async (payout) => {
  if (Date.now() - payout.queuedAt > TRUSTED_MS) {
    // A lookup that fails throws, so the payout goes back to the dead letter queue unsent.
    const { data } = await stripe.transfers.list({ transfer_group: payout.id, limit: 1 });
    if (data.length > 0) return;
  }
  await transfer(payout);
});
