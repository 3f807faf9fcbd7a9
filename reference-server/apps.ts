import type { Operation } from "../spec/operation.ts";
import { Refusal, type Request } from "./http.ts";

export interface App {
  id: string;
  key: string;
}

export const DEMO_APPS: [App, App] = [
  { id: "app-a", key: "demo-key-a" },
  { id: "app-b", key: "demo-key-b" },
];

export const UNAUTHORIZED = { status: 401, text: "These credentials are not valid." };

/** Finds a request's app by the operation's auth headers. */
export function authenticator(operation: Operation, apps: App[]): (request: Request) => App {
  const auth = Object.entries(operation.auth ?? { Authorization: "Bearer {{key}}" });
  const names = auth.map(([name]) => name.toLowerCase());
  const credentialsOf = ({ id, key }: App): string =>
    auth.map(([, value]) => value.replace("{{id}}", () => id).replace("{{key}}", () => key)).join("\n");
  const known = new Map(apps.map((app) => [credentialsOf(app), app]));

  return ({ headers }) => {
    const app = known.get(names.map((name) => headers[name]).join("\n"));
    if (!app) throw new Refusal(UNAUTHORIZED);
    return app;
  };
}
