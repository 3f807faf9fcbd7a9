/** A multipart body as the form with the same fields. Its first line is its delimiter. */
export function formOf(text: string): string {
  const [delimiter = ""] = text.split("\r\n", 1);
  if (!delimiter.startsWith("--")) throw new Error("no delimiter");
  const form = new URLSearchParams();
  for (const part of `\r\n${text}`.split(`\r\n${delimiter}`).slice(1, -1)) {
    const [, head = "", content = ""] = /^(.*?)\r\n\r\n(.*)$/s.exec(part) ?? [];
    const [name, filename] = [/; name="([^"]*)"/, /; filename="([^"]*)"/].map((one) => one.exec(head)?.[1]);
    if (name === undefined) throw new Error("a part with no name");
    if (filename !== undefined) form.append(`${name}[filename]`, filename);
    form.append(filename === undefined ? name : `${name}[content]`, content);
  }
  return form.toString();
}
