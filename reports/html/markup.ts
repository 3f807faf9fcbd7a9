import { forMarkup } from "../escape.ts";

/** HTML that is safe as it stands. Only `html` and the page's own constants make one. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Part = Markup | string | number | false | undefined | Part[];

function render(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (Array.isArray(part)) return part.map(render).join("");
  return part === false || part === undefined ? "" : forMarkup(String(part));
}

/** A template in which every value is escaped, unless it is `Markup` already. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, at) => text + render(parts[at])).join(""));
}
