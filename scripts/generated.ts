import * as z from "zod";
import { configSchema } from "../runner/config/schema.ts";
import { bundled } from "../spec/bundled.ts";
import { BLOCK, blockSchema } from "../spec/read-contract.ts";
import { httpFile } from "./http-file.ts";
import { rulesPage } from "./rules-page.ts";

const jsonSchema = (schema: z.ZodType): string =>
  `${JSON.stringify(z.toJSONSchema(schema, { io: "input", target: "draft-7" }), null, 2)}\n`;

/** Every committed file that is made from other files, by its path. */
export function generated(): Record<string, string> {
  return {
    "docs/rules.md": rulesPage(),
    "spec/config.schema.json": jsonSchema(configSchema),
    "spec/contract.schema.json": jsonSchema(z.looseObject({ [BLOCK]: blockSchema })),
    ...Object.fromEntries(Object.entries(bundled).map(([name, spec]) => [`spec/${name}.http`, httpFile(spec)])),
  };
}
