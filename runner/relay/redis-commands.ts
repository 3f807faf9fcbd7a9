import { exists, getKeyIndexes, hasFlag } from "@ioredis/commands";

const SCRIPT_COMMANDS = /^(EVAL|EVALSHA|FCALL)$/;
/** These have key arguments and no `readonly` flag, and modify no key. */
const INSPECTING_COMMANDS = /^(WATCH|OBJECT|MEMORY|XINFO|SPUBLISH|SSUBSCRIBE|SUNSUBSCRIBE)$/;
/** These move data from their first key to their second. */
const MOVING_COMMANDS = /^(RENAME|RENAMENX|SMOVE|B?LMOVE|B?RPOPLPUSH)$/;

// In this file, `command` is an upper-case command name, and `args` excludes it.

/** Returns the id of a key: its database, a colon, and `key` with one character for each byte. */
export const formatKeyId = (database: number, key: string): string => `${database}:${key}`;

export function parseKeyId(keyId: string): { database: number; key: Buffer } {
  const colonIndex = keyId.indexOf(":");
  return { database: Number(keyId.slice(0, colonIndex)), key: Buffer.from(keyId.slice(colonIndex + 1), "latin1") };
}

export const isScriptCommand = (command: string): boolean => SCRIPT_COMMANDS.test(command);

export const isMovingCommand = (command: string): boolean => MOVING_COMMANDS.test(command);

export const isKnownCommand = (command: string): boolean => exists(command.toLowerCase());

/** Redis flags every command that can allocate a new value as `denyoom`. XGROUP has that flag on its subcommand. */
export const canCreateKey = (command: string): boolean =>
  isMovingCommand(command) || command === "XGROUP" || hasFlag(command.toLowerCase(), "denyoom");

/** Returns the keys that a known command may modify. For a script, returns the keys that it declares. */
export function getWrittenKeys(command: string, args: string[]): string[] {
  if (isScriptCommand(command)) return args.slice(2, 2 + Number(args[1]));
  const name = command.toLowerCase();
  if (!exists(name) || hasFlag(name, "readonly") || INSPECTING_COMMANDS.test(command)) return [];
  // A `numkeys` argument that exceeds the argument count would make getKeyIndexes allocate that many indexes.
  const boundedArgs = args.map((arg) => (Number(arg) > args.length ? String(args.length) : arg));
  return getKeyIndexes(name, boundedArgs).flatMap((index) => args[index] ?? []);
}

/** Returns the id of the key that MOVE or `COPY … DB` writes in another database. */
export function getCrossDatabaseKeyId(command: string, args: string[]): string | undefined {
  if (command === "MOVE") return formatKeyId(Number(args[1]), args[0] ?? "");
  if (command !== "COPY") return undefined;
  const optionIndex = args.findIndex((arg, index) => index > 1 && arg.toUpperCase() === "DB");
  return optionIndex < 0 ? undefined : formatKeyId(Number(args[optionIndex + 1]), args[1] ?? "");
}
