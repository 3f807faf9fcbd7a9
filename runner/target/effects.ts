import jsonpointer from "jsonpointer";
import { parseJson } from "../../base/json-text.ts";
import { Problem } from "../../base/problem.ts";
import type { Settings } from "../config/settings.ts";
import { runCommand } from "./process.ts";
import type { Sql } from "./sql.ts";
import { callHook, type Reach } from "./url-hook.ts";

/** How many deliveries carried a marker. */
export type Count = (marker: string) => Promise<number> | number;

function countIn(value: unknown, advice: string): number {
  const count = Array.isArray(value) ? value.length : typeof value === "string" && value ? Number(value) : value;
  if (typeof count === "number" && Number.isInteger(count) && count >= 0) return count;
  throw new Problem(`\`effects\` gave neither a count nor a list. ${advice}`);
}

/** The config's effects URL, command or statement, if it has one. */
export function effectsHook({ config, folder }: Settings, reach: Reach, sql: Sql): Count | undefined {
  const { effects } = config;
  if (!effects) return undefined;
  if ("sql" in effects) {
    return async (marker) => {
      const cells = (await sql.run("effects", effects, marker)).rows.flat();
      return countIn(
        cells.length === 1 ? cells[0] : undefined,
        "The statement must give one number, as `select count(*)` does.",
      );
    };
  }
  if ("run" in effects) {
    return async (marker) => {
      const printed = await runCommand(effects.run, {
        what: "effects command",
        folder,
        mayFindNothing: true,
        env: { ONCEPROOF_MARKER: marker },
      });
      return countIn(parseJson(printed), "The command must print just the number of sends.");
    };
  }
  if (!effects.url.includes("{{marker}}")) {
    throw new Problem("`effects.url` has no {{marker}}. Put it where the text to find goes.");
  }
  return async (marker) => {
    const body = parseJson(
      await callHook(
        "effects",
        { ...effects, url: effects.url.replaceAll("{{marker}}", encodeURIComponent(marker)) },
        reach,
      ),
    );
    const found = effects.count && typeof body === "object" && body ? jsonpointer.get(body, effects.count) : body;
    return countIn(found, "Set `effects.count` to the JSON pointer of one in the reply.");
  };
}
