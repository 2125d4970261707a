import { codedError } from "palisade:runtime";
import { TOKEN } from "../../_http/token";

const VALUE = /^[\t -~\x80-\xff]*$/;

function checked(text: string, pattern: RegExp, part: string): string {
  if (!pattern.test(text)) throw codedError(TypeError, "ERR_INVALID_MIME_SYNTAX", `The MIME syntax for a ${part} in "${text}" is invalid`);
  return text;
}

export class MIMEParams {
  readonly #values = new Map<string, string>();

  get(name: string): string | null { return this.#values.get(name) ?? null; }
  has(name: string): boolean { return this.#values.has(name); }
  set(name: string, value: string): void { this.#values.set(checked(`${name}`, TOKEN, "parameter name"), checked(`${value}`, VALUE, "parameter value")); }
  delete(name: string): void { this.#values.delete(name); }
  keys() { return this.#values.keys(); }
  values() { return this.#values.values(); }
  entries() { return this.#values.entries(); }
  [Symbol.iterator]() { return this.entries(); }
  toJSON(): string { return this.toString(); }

  toString(): string {
    return [...this].map(([name, value]) => `${name}=${TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`).join(";");
  }
}

export class MIMEType {
  #type = "";
  #subtype = "";
  readonly #params = new MIMEParams();

  constructor(text: string) {
    const [, type, subtype, rest] = /^([^/]*)\/?([^;]*)(.*)$/s.exec(`${text}`.trim())!;
    this.type = type;
    this.subtype = subtype.trimEnd();
    for (const [, written, quoted, bare] of rest.matchAll(/;\s*([^;=]*)(?:=(?:"((?:\\.|[^"])*)[^;]*|([^;]*)))?/gs)) {
      const [name, value] = [written.toLowerCase(), quoted?.replace(/\\(.)/gs, "$1") ?? (bare?.trimEnd() || undefined)];
      if (value !== undefined && TOKEN.test(name) && VALUE.test(value) && !this.#params.has(name)) this.#params.set(name, value);
    }
  }

  get type(): string { return this.#type; }
  set type(type: string) { this.#type = checked(`${type}`, TOKEN, "type").toLowerCase(); }
  get subtype(): string { return this.#subtype; }
  set subtype(subtype: string) { this.#subtype = checked(`${subtype}`, TOKEN, "subtype").toLowerCase(); }
  get essence(): string { return `${this.#type}/${this.#subtype}`; }
  get params(): MIMEParams { return this.#params; }

  toString(): string { return [this.essence, `${this.#params}`].filter(Boolean).join(";"); }
  toJSON(): string { return this.toString(); }
}
