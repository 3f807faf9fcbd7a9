import { randomUUID } from "node:crypto";
import type { Spec } from "../spec/read-contract.ts";
import type { Api } from "./api.ts";
import { UNAUTHORIZED } from "./apps.ts";
import { json, Refusal, render, withHeaders } from "./http.ts";
import { QueueWorker } from "./queue-worker.ts";

const AUDIENCES = ["include_external_ids", "included_segments", "filters"];

/** Xulo's push API. A direct send goes out before the reply; a segment or tag send is queued. */
export function pushApi({ contract: { queued }, operation: request }: Spec): Api {
  const stats = queued?.stats ?? `${request.path}/{id}`;
  const worker = new QueueWorker();

  return {
    start: (parts) => worker.start(parts),

    check({ app, body }) {
      if (body.app_id !== app.id) throw new Refusal(UNAUTHORIZED);
      if (AUDIENCES.filter((field) => field in body).length !== 1) {
        throw new Refusal({ status: 400, text: `Give exactly one of ${AUDIENCES.join(", ")}.` });
      }
    },

    async send(parts, { app, body, claim }) {
      const { gateway, store, terms } = parts;
      const id = randomUUID();
      const statsName = `${app.id}:${id}`;
      const location = stats.replace("{id}", id);

      if (!queued || "include_external_ids" in body) {
        await gateway(body);
        // Stats are a convenience: losing them must not turn a send that happened into an error.
        await store.put(statsName, "sent", terms.lifetimeMs).catch(() => {});
        return json(200, { id, status: "sent" }, { location });
      }
      const job = { id: statsName, content: body, attemptCount: 0, enqueuedAtMs: performance.now() };
      const reply = withHeaders(render(queued.reply, { id }), { location });
      await store.queue.enqueueJob(job, reply, claim);
      worker.runJob(parts, job);
      return reply;
    },

    read: {
      path: stats.replace("{id}", "{{id}}"),
      async answer({ store, terms }, app, { params: { id } }) {
        const status = await store.queue.getStatus(`${app.id}:${id}`, terms.lifetimeMs);
        if (status === undefined) throw new Refusal({ status: 404, text: "There is no such notification." });
        return json(200, { id, status });
      },
    },
  };
}
