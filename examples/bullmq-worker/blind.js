// Stable keys, retries and a dead letter queue, replayed with no regard to its age.
//   onceproof client --provider stripe --clock faketime --redis redis://127.0.0.1:6379 -- node examples/bullmq-worker/blind.js
import { drive } from "./queue.js";
import { transfer } from "./stripe.js";

await drive(transfer);
