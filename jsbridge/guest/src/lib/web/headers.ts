import { defineInterface } from "../_http/interface";
import { TOKEN } from "../_http/token";

export type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;
type Pair = [name: string, value: string];

/** Returns read-only headers from names and values that the host has checked. */
export let receivedHeaders: (list: string[]) => Headers;
export let copyHeaders: (headers: Headers, keepGuard: boolean) => Headers;
/** Returns a new map of each lowercase name to its values, joined. */
export let fieldsOf: (headers: Headers) => Map<string, string>;

// Printable ASCII with no space at either end, which nearly every value is.
const PLAIN_VALUE = /^[!-~](?:[ -~]*[!-~])?$/;

function byteString(value: unknown): string {
  const text = `${value}`;
  const index = text.search(/[^\0-\xff]/);
  if (index < 0) return text;
  throw new TypeError(
    `Cannot convert argument to a ByteString because the character at index ${index} has a value of ${text.charCodeAt(index)} which is greater than 255.`,
  );
}

function checkName(name: unknown, method: string): string {
  const text = `${name}`;
  if (TOKEN.test(text)) return text.toLowerCase();
  throw new TypeError(`Headers.${method}: "${byteString(text)}" is an invalid header name.`);
}

function checkValue(value: unknown, method: string): string {
  const text = `${value}`;
  if (PLAIN_VALUE.test(text)) return text;
  const trimmed = byteString(text).replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (/[\0\r\n]/.test(trimmed)) throw new TypeError(`Headers.${method}: "${trimmed}" is an invalid header value.`);
  return trimmed;
}

export class Headers {
  static {
    receivedHeaders = (list) => {
      const headers = new Headers();
      headers.#received = list;
      headers.#immutable = true;
      return headers;
    };
    copyHeaders = (source, keepGuard) => {
      const headers = new Headers();
      headers.#fields = new Map(source.#all());
      headers.#cookies = [...source.#cookies];
      headers.#immutable = keepGuard && source.#immutable;
      return headers;
    };
    fieldsOf = (headers) => new Map(headers.#all());
    defineInterface(this, (headers) => Object.fromEntries(headers.#all()));
  }

  #fields = new Map<string, string>();
  #cookies: string[] = [];
  /** A reply's headers, until they are first asked for. */
  #received: string[] | undefined;
  #sorted: Pair[] | undefined;
  #immutable = false;

  constructor(init?: HeadersInit) {
    if (init === undefined) return;
    if (Object(init) !== init) throw new TypeError("Headers constructor: init must be a sequence of pairs or a record.");
    if (!(Symbol.iterator in init)) {
      for (const name of Object.keys(init)) this.#add(checkName(name, "append"), checkValue(init[name], "append"));
      return;
    }
    for (const item of init) {
      const pair = typeof item === "string" ? [item] : [...item];
      if (pair.length !== 2) throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair.length}.`);
      this.#add(checkName(pair[0], "append"), checkValue(pair[1], "append"));
    }
  }

  #all(): Map<string, string> {
    const list = this.#received;
    this.#received = undefined;
    for (let i = 0; list && i < list.length; i += 2) this.#add(list[i].toLowerCase(), list[i + 1]);
    return this.#fields;
  }

  #add(name: string, value: string): void {
    const earlier = this.#fields.get(name);
    this.#fields.set(name, earlier === undefined ? value : `${earlier}${name === "cookie" ? "; " : ", "}${value}`);
    if (name === "set-cookie") this.#cookies.push(value);
  }

  #change(): void {
    if (this.#immutable) throw new TypeError("immutable");
    this.#sorted = undefined;
  }

  #pairs(): Pair[] {
    return (this.#sorted ??= [...this.#all().keys()].sort().flatMap((name): Pair[] =>
      name === "set-cookie" ? this.#cookies.map((cookie) => [name, cookie]) : [[name, this.#fields.get(name)!]]));
  }

  get(name: string): string | null { return this.#all().get(checkName(name, "get")) ?? null; }
  has(name: string): boolean { return this.#all().has(checkName(name, "has")); }

  getSetCookie(): string[] {
    this.#all();
    return [...this.#cookies];
  }

  append(name: string, value: string): void {
    const key = checkName(name, "append"), text = checkValue(value, "append");
    this.#change();
    this.#add(key, text);
  }

  set(name: string, value: string): void {
    const key = checkName(name, "set"), text = checkValue(value, "set");
    this.#change();
    this.#fields.set(key, text);
    if (key === "set-cookie") this.#cookies = [text];
  }

  delete(name: string): void {
    const key = checkName(name, "delete");
    this.#change();
    this.#fields.delete(key);
    if (key === "set-cookie") this.#cookies = [];
  }

  *#walk(): IterableIterator<Pair> {
    for (let i = 0; i < this.#pairs().length; i++) yield [...this.#pairs()[i]];
  }

  entries(): IterableIterator<Pair> { return this.#walk(); }
  *keys(): IterableIterator<string> { for (const [name] of this.#walk()) yield name; }
  *values(): IterableIterator<string> { for (const [, value] of this.#walk()) yield value; }
  [Symbol.iterator](): IterableIterator<Pair> { return this.#walk(); }

  forEach(callback: (value: string, name: string, headers: this) => void, thisArg?: unknown): void {
    for (const [name, value] of this.#walk()) callback.call(thisArg, value, name, this);
  }
}
