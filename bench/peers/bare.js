// node:http with no idempotency at all: the ceiling.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";

createServer((request, response) => {
  let text = "";
  request.on("data", (chunk) => {
    text += chunk;
  });
  request.on("end", () =>
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ id: randomUUID(), app: JSON.parse(text).app_id })),
  );
}).listen(process.env.PORT, "127.0.0.1");
