import { type Document, type LineCounter, visit } from "yaml";
import { readYaml, validate } from "../../base/document.ts";
import { isObject } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import { getKeyPath } from "../../base/yaml-scalars.ts";
import { getConfigRole } from "../../spec/scalar-roles.ts";
import { type Config, configSchema } from "./schema.ts";
import { isCommand } from "./secrets.ts";

export interface ConfigFile {
  config: Config;
  /** The environment variables that the file read. */
  variables: Record<string, string>;
}

/** What was meant as a comment, and is part of a name or a value to YAML. */
const FOREIGN_COMMENT = /(^|\s)(\/\/|\/\*)/;

export function readConfig(file: string, env: NodeJS.ProcessEnv = process.env): ConfigFile {
  const variables: Record<string, string> = {};

  const adjust = (document: Document, lines: LineCounter): void =>
    visit(document, {
      Scalar(role, node, path) {
        const keys = getKeyPath(path);
        const refuse = (mistake: string): never => {
          throw new Problem(`${file}:${lines.linePos(node.range?.[0] ?? 0).line}: ${mistake}`);
        };
        const isRun = role !== "key" && isCommand(keys);
        if (node.type === "PLAIN" && !isRun && FOREIGN_COMMENT.test(node.source ?? "")) {
          refuse("a comment in YAML starts with #. If this is no comment, put the text in quotes.");
        }
        if (role === "value" && keys.join() === "contract" && (node.value ?? "") === "") {
          refuse("`contract` has no value. Name a bundled contract or an OpenAPI file.");
        }
        // The shell reads a command's variables itself, so that their values stay text.
        if (role === "key" || isRun || typeof node.value !== "string") return;
        node.value = node.value.replace(/\$(\$?)\{(\w+)\}/g, (whole, escaped, name) => {
          if (escaped) return whole.slice(1);
          const value = env[name]?.trim();
          if (!value) return refuse(`the environment variable ${name} is empty or not set. Set it.`);
          variables[name] = value;
          return value;
        });
      },
    });

  const source = readYaml(file, "config", getConfigRole, adjust);
  if (!isObject(source.data)) throw new Problem(`${file} holds no settings. It needs at least \`url:\` or \`start:\`.`);
  // A key with nothing after it, as when its lines are commented out, is not set.
  const data = Object.fromEntries(Object.entries(source.data).filter(([, value]) => value !== null));
  return { config: validate(configSchema, { ...source, data }), variables };
}
