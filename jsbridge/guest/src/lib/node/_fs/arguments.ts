import { codedError, host, library } from "palisade:runtime";
import { invalidType } from "../_core/errors";
import { constants } from "./constants";

export type PathLike = string | Uint8Array | { href: string; protocol: string; hostname: string; pathname: string };
export type Data = string | ArrayBufferView;

export interface Options {
  encoding?: string | null;
  flag?: string | number;
  mode?: string | number;
  signal?: { aborted: boolean; reason: unknown };
  recursive?: boolean;
  force?: boolean;
  flush?: boolean;
  bigint?: boolean;
  withFileTypes?: boolean;
  throwIfNoEntry?: boolean;
}
export type OptionsOrEncoding = Options | string | null;

interface Bytes extends Uint8Array { toString(encoding?: string): string }

interface BufferClass {
  from(text: string, encoding?: string): Bytes;
  from(memory: ArrayBufferLike, offset: number, length: number): Bytes;
  isEncoding(name: string): boolean;
}

const buffers = () => library<{ Buffer: BufferClass }>("node:buffer").Buffer;
const isUTF8 = (encoding: string) => encoding === "utf8" || encoding === "utf-8";

export const invalidValue = (name: string, reason: string, value: unknown) =>
  codedError(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' ${reason}. Received '${String(value)}'`);

export const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

/** Returns a Buffer, or text if there is an encoding. UTF-8 does not load node:buffer. */
export function decode(bytes: Uint8Array, encoding?: string | null): string | Uint8Array {
  if (encoding && isUTF8(encoding)) return host<string>("encoding.decode", "utf-8", bytes, false);
  const buffer = buffers().from(bytes.buffer, bytes.byteOffset, bytes.length);
  return encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer;
}

/** Returns data as the host takes it. */
export function encode(data: unknown, encoding?: string | null, name = "data"): string | Uint8Array {
  if (ArrayBuffer.isView(data)) return bytesOf(data);
  if (typeof data !== "string") throw invalidType(name, "of type string or an instance of Buffer, TypedArray, or DataView", data);
  return !encoding || isUTF8(encoding) ? data.toWellFormed() : bytesOf(buffers().from(data, encoding));
}

/** Returns a file's name in the encoding that was asked for. */
export function encodeName(name: string, encoding?: string | null): string | Uint8Array {
  return !encoding || isUTF8(encoding) ? name : decode(buffers().from(name), encoding);
}

export function pathOf(given: unknown, name = "path"): string {
  let path: string;
  if (typeof given === "string") path = given.toWellFormed();
  else if (given instanceof Uint8Array) path = decode(bytesOf(given), "utf8") as string;
  else if (typeof given === "object" && given && "href" in given && "protocol" in given) {
    path = library<{ fileURLToPath(url: unknown): string }>("node:url").fileURLToPath(given);
  } else throw invalidType(name, "of type string or an instance of Buffer or URL", given);
  if (path.includes("\0")) throw invalidValue(name, "must be a string, Uint8Array, or URL without null bytes", path.replaceAll("\0", "\\x00"));
  return path;
}

export function optionsOf<T extends Options>(given?: T | string | null): Partial<T> {
  const options = (typeof given === "string" ? { encoding: given } : (given ?? {})) as Partial<T>;
  if (typeof options !== "object") throw invalidType("options", "one of type string or object", given);
  const { encoding } = options;
  if (encoding && encoding !== "buffer" && !isUTF8(encoding) && !buffers().isEncoding(encoding)) throw invalidValue("encoding", "is invalid encoding", encoding);
  return options;
}

export function integer(value: unknown, name: string, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value !== "number") throw invalidType(name, "of type number", value);
  if (!Number.isInteger(value) || value < least || value > most) {
    throw codedError(RangeError, "ERR_OUT_OF_RANGE", `The value of "${name}" is out of range. It must be >= ${least} && <= ${most}. Received ${value}`);
  }
  return value;
}

export function modeOf(mode: string | number | null | undefined, otherwise?: number): number {
  if (typeof mode !== "string") return integer(mode ?? otherwise, "mode", 0, 2 ** 32 - 1);
  if (!/^[0-7]+$/.test(mode)) throw invalidValue("mode", "must be a 32-bit unsigned integer or an octal string", mode);
  return parseInt(mode, 8);
}

export const codeOf = (error: unknown) => (error as { code?: string } | undefined)?.code;

export function flagsOf(flag: string | number): number {
  if (typeof flag === "number") return flag;
  if (!/^(?:rs?|sr|wx?|xw|a[xs]?|[xs]a)\+?$/.test(flag)) throw invalidValue("flags", "is invalid", flag);
  const { O_RDWR, O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = constants;
  const when = (letter: string, bits: number) => (flag.includes(letter) ? bits : 0);
  return (when("+", O_RDWR) || when("w", O_WRONLY) || when("a", O_WRONLY)) |
    when("w", O_CREAT | O_TRUNC) | when("a", O_CREAT | O_APPEND) | when("x", O_EXCL) | when("s", O_SYNC);
}
