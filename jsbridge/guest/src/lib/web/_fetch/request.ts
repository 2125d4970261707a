import { AbortController, AbortSignal, codedError, host } from "palisade:runtime";
import { copyHeaders, Headers, type HeadersInit } from "palisade:web/headers";
import { defineInterface } from "../../_http/interface";
import { TOKEN } from "../../_http/token";
import { type BodyMethods, defineBodyMethods, type Message, setBody } from "./message";

const DEFAULTS = {
  destination: "", referrer: "about:client", referrerPolicy: "", mode: "cors", credentials: "same-origin", cache: "default",
  redirect: "follow", integrity: "", keepalive: false, isReloadNavigation: false, isHistoryNavigation: false, duplex: "half",
};
const CHOICES: Record<string, string[] | undefined> = {
  mode: ["same-origin", "no-cors", "cors"],
  credentials: ["omit", "same-origin", "include"],
  cache: ["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"],
  redirect: ["follow", "manual", "error"],
  duplex: ["half"],
};
const SETTABLE = ["referrer", "referrerPolicy", "mode", "credentials", "cache", "redirect", "integrity", "keepalive", "duplex"] as const;
const STANDARD_METHODS = ["GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS"];

type Settings = typeof DEFAULTS;

export interface RequestInit extends Partial<Settings> {
  method?: string;
  headers?: HeadersInit;
  body?: unknown;
  signal?: AbortSignal | null;
  dispatcher?: unknown;
}

export interface RequestState extends Message {
  method: string;
  url: string;
  settings: Settings;
  signal: AbortSignal | undefined;
  dispatcher: unknown;
}

export function parseURL(input: unknown): { href: string; username: string; password: string } {
  const text = `${input}`.toWellFormed();
  const parts = host<ReturnType<typeof parseURL> | undefined>("urls.parse", text);
  if (parts) return parts;
  throw new TypeError(`Failed to parse URL from ${text}`, { cause: Object.assign(codedError(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: text }) });
}

function checkURL(input: unknown): string {
  const { href, username, password } = parseURL(input);
  if (username || password) throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
  return href;
}

function checkMethod(method: string): string {
  const upper = method.toUpperCase();
  if (STANDARD_METHODS.includes(upper)) return upper;
  if (!TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (["CONNECT", "TRACE", "TRACK"].includes(upper)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return method;
}

function checkSettings(settings: Settings, init: RequestInit): Settings {
  for (const name of SETTABLE) {
    const value = init[name];
    if (value === undefined) continue;
    if (CHOICES[name]?.includes(`${value}`) === false) {
      throw new TypeError(`Request constructor: ${value} is not an accepted type. Expected one of ${CHOICES[name].join(", ")}.`);
    }
    settings = { ...settings, [name]: name === "keepalive" ? Boolean(value) : `${value}` };
  }
  return settings;
}

function checkSignal(signal: AbortSignal | null): AbortSignal | undefined {
  if (signal === null) return undefined;
  if (typeof signal.aborted === "boolean" && typeof signal.addEventListener === "function") return signal;
  throw new TypeError("Failed to construct 'Request': member signal is not of type AbortSignal.");
}

let stateOf: (input: unknown) => RequestState | undefined;

/** What `new Request` and `fetch` make of their arguments. */
export function describeRequest(input: unknown, options: RequestInit | null | undefined): RequestState {
  const source = stateOf(input), init = options ?? {};
  const { method, headers, body, signal } = init;
  const state: RequestState = {
    url: source?.url ?? checkURL(input),
    method: method === undefined ? (source?.method ?? "GET") : checkMethod(`${method}`),
    headers: headers === undefined && source ? copyHeaders(source.headers, false) : new Headers(headers),
    settings: checkSettings(source?.settings ?? DEFAULTS, init),
    signal: signal === undefined ? source?.signal : checkSignal(signal),
    dispatcher: init.dispatcher ?? source?.dispatcher,
    body: null,
  };
  if ((body ?? source?.body ?? null) === null) return state;
  if (state.method === "GET" || state.method === "HEAD") throw new TypeError("Request with GET/HEAD method cannot have body.");
  if (body === undefined || body === null) {
    if (source!.body!.unusable) throw new TypeError("Cannot construct a Request with a Request object that has already been used.");
    state.body = source!.body!.take();
  } else {
    setBody(state, body);
    if (state.body!.content === undefined && !init.duplex) throw new TypeError("RequestInit: duplex option is required when sending a body.");
  }
  return state;
}

export interface Request extends BodyMethods, Readonly<Settings> {}

export class Request {
  static {
    stateOf = (input) => (typeof input === "object" && input !== null && #state in input ? input.#state : undefined);
    for (const name of Object.keys(DEFAULTS) as (keyof Settings)[]) {
      Object.defineProperty(this.prototype, name, { get(this: Request) { return this.#state.settings[name]; }, configurable: true });
    }
    defineBodyMethods(this.prototype, (request) => request.#state);
    defineInterface(this, (request) => ({ method: request.method, url: request.url, headers: request.headers, ...request.#state.settings }));
  }

  #state: RequestState;
  #signal: AbortSignal | undefined;

  constructor(input: unknown, init: RequestInit | null | undefined = undefined) {
    this.#state = describeRequest(input, init);
  }

  get method(): string { return this.#state.method; }
  get url(): string { return this.#state.url; }
  get headers(): Headers { return this.#state.headers; }

  get signal(): AbortSignal {
    const { signal } = this.#state;
    return (this.#signal ??= signal instanceof AbortSignal ? AbortSignal.any([signal]) : (signal ?? new AbortController().signal));
  }

  clone(): Request {
    const { url, headers, body } = this.#state;
    if (body?.unusable) throw new TypeError("unusable");
    const copy = new Request(url);
    copy.#state = { ...this.#state, headers: copyHeaders(headers, true), body: body?.clone() ?? null };
    return copy;
  }
}
