import { Document, visit } from "yaml";
import { EXACT_NUMBER_OPTIONS } from "../../base/yaml-scalars.ts";
import { oneLine, printable } from "../../reports/escape.ts";

/** Text from a document, with nothing left in it that a run would take for a placeholder. */
export function plain(text: string): string {
  const bare = text.replace(/\{\{(\s*[\w.-]+\s*)\}\}/g, "$1");
  return bare === text ? text : plain(bare);
}

/** A text that reads an environment variable. Only these are written to a config unescaped. */
export class Expanding {
  readonly text: string;
  constructor(text: string) {
    this.text = text;
  }
}

export const variable = (name: string): string => `\${${name}}`;

export const comments = (lines: string[]): string => lines.map((line) => `# ${oneLine(line)}\n`).join("");

export const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** Settings as YAML, in which text from the document can neither read the environment nor reach a terminal raw. */
export function yamlOf(settings: object): string {
  const escaped = (_: unknown, value: unknown): unknown => {
    if (value instanceof Expanding) return value.text;
    return typeof value === "string" ? value.replace(/\$\{\w+\}/g, "$$$&") : value;
  };
  const document = new Document(settings, escaped, {
    ...EXACT_NUMBER_OPTIONS,
    compat: "yaml-1.1",
    aliasDuplicateObjects: false,
  });
  visit(document, {
    Scalar(_, node) {
      // Escapes work only in double quotes, and a config refuses a bare // as a comment in the wrong language.
      if (typeof node.value === "string" && /[^ -~]|(^| )\/[/*]|^<<$/.test(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  return printable(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}
