import { host, stringify } from "palisade:runtime";
import { Blob, contentOf, File } from "palisade:web/blob";
import { concat } from "../_concat";
import type { Bytes } from "../_http/bytes";
import { defineInterface } from "../_http/interface";

type Value = string | File;
type Entry = [name: string, value: Value];

const text = (value: unknown) => `${value}`.toWellFormed();

function toEntry(name: unknown, value: unknown, filename: string | undefined): Entry {
  if (!(value instanceof Blob)) {
    if (filename !== undefined) throw new TypeError("FormData: a value with a file name must be a Blob.");
    return [text(name), text(value)];
  }
  if (value instanceof File && filename === undefined) return [text(name), value];
  return [text(name), new File([value], filename ?? "blob", { type: value.type, lastModified: (value as Partial<File>).lastModified })];
}

export class FormData {
  static {
    defineInterface(this, (form) => Object.fromEntries(form));
  }

  #entries: Entry[] = [];

  constructor(form?: undefined) {
    if (form !== undefined) throw new TypeError("FormData constructor: Argument 1 could not be converted to: undefined.");
  }

  #indexOf(name: string): number {
    const key = text(name);
    return this.#entries.findIndex((entry) => entry[0] === key);
  }

  get(name: string): Value | null { return this.#entries[this.#indexOf(name)]?.[1] ?? null; }
  has(name: string): boolean { return this.#indexOf(name) >= 0; }
  getAll(name: string): Value[] { return this.#entries.filter((entry) => entry[0] === text(name)).map((entry) => entry[1]); }

  append(name: string, value: unknown, filename?: string): void {
    this.#entries.push(toEntry(name, value, filename));
  }

  set(name: string, value: unknown, filename?: string): void {
    const entry = toEntry(name, value, filename), first = this.#indexOf(name);
    if (first >= 0) this.#remove(name);
    this.#entries.splice(first < 0 ? this.#entries.length : first, 0, entry);
  }

  delete(name: string): void { this.#remove(name); }

  #remove(name: string): void {
    this.#entries = this.#entries.filter((entry) => entry[0] !== text(name));
  }

  *#walk(): IterableIterator<Entry> {
    for (let i = 0; i < this.#entries.length; i++) yield [...this.#entries[i]];
  }

  entries(): IterableIterator<Entry> { return this.#walk(); }
  *keys(): IterableIterator<string> { for (const entry of this.#walk()) yield entry[0]; }
  *values(): IterableIterator<Value> { for (const entry of this.#walk()) yield entry[1]; }
  [Symbol.iterator](): IterableIterator<Entry> { return this.#walk(); }

  forEach(callback: (value: Value, name: string, form: this) => void, thisArg?: unknown): void {
    for (const entry of this.#walk()) callback.call(thisArg, entry[1], entry[0], this);
  }
}

export function encodeMultipart(form: FormData): { content: Bytes; type: string } {
  const boundary = `----formdata-undici-0${`${Math.floor(Math.random() * 1e11)}`.padStart(11, "0")}`;
  const files: Bytes[] = [];
  const fields = Array.from(form, ([name, value]) => {
    if (typeof value === "string") return stringify({ name, value });
    files.push(contentOf(value));
    return stringify({ name, filename: value.name, type: value.type, size: value.size });
  });
  return { content: host("fetch.encodeForm", boundary, fields.join(""), concat(files)), type: `multipart/form-data; boundary=${boundary}` };
}

export function decodeMultipart(contentType: string, content: Uint8Array): FormData {
  const form = new FormData();
  for (const { name, value, filename, type } of host<{ name: string; value: string; filename?: string; type?: string }[]>("fetch.decodeForm", contentType, content)) {
    form.append(name, filename === undefined ? value : new File([Uint8Array.fromBase64(value)], filename, { type }));
  }
  return form;
}
