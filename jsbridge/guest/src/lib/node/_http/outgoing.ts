import { Writable } from "node:stream";
import { codedError } from "palisade:runtime";
import { requireType } from "../_core/errors";
import { TOKEN } from "../../_http/token";

export type HeaderValue = string | number | readonly string[];

export function validateHeaderName(name: unknown, label = "Header name"): void {
  if (typeof name !== "string" || !TOKEN.test(name)) throw codedError(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined) throw codedError(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t -~\x80-\xff]/.test(`${value}`)) throw codedError(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

function keyOf(name: string): string {
  requireType(name, "name", "string");
  return name.toLowerCase();
}

export class OutgoingMessage extends Writable {
  headersSent = false;
  readonly #headers = new Map<string, [name: string, value: HeaderValue]>();

  #requireUnsent(action: string): void {
    if (this.headersSent) throw codedError(Error, "ERR_HTTP_HEADERS_SENT", `Cannot ${action} headers after they are sent to the client`);
  }

  get finished(): boolean { return this.writableEnded; }

  setHeader(name: string, value: HeaderValue): this {
    this.#requireUnsent("set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  setHeaders(headers: Map<string, HeaderValue>): this {
    for (const name of headers.keys()) this.setHeader(name, headers.get(name)!);
    return this;
  }

  appendHeader(name: string, value: HeaderValue): this {
    validateHeaderValue(name, value);
    return this.setHeader(name, this.hasHeader(name) ? ([this.getHeader(name), value].flat() as string[]) : value);
  }

  removeHeader(name: string): void {
    this.#requireUnsent("remove");
    this.#headers.delete(keyOf(name));
  }

  getHeader(name: string): HeaderValue | undefined { return this.#headers.get(keyOf(name))?.[1]; }
  hasHeader(name: string): boolean { return this.#headers.has(keyOf(name)); }
  getHeaderNames(): string[] { return [...this.#headers.keys()]; }
  getRawHeaderNames(): string[] { return Array.from(this.#headers.values(), ([name]) => name); }

  getHeaders(): Record<string, HeaderValue> {
    const headers = Object.create(null);
    for (const [key, [, value]] of this.#headers) headers[key] = value;
    return headers;
  }
}
