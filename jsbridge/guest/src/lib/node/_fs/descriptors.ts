// The operations on an open file, in their synchronous form.
import { host, library, unsupported } from "palisade:runtime";
import { invalidType } from "../_core/errors";
import { bytesOf, type Data, encode, flagsOf, integer, modeOf, type Options, type PathLike, pathOf } from "./arguments";
import { constants } from "./constants";
import { type HostStats, Stats } from "./stats";

type Position = number | bigint | null;
export interface Span { offset?: number; length?: number; position?: Position }

const descriptor = (fd: number) => integer(fd, "fd", 0, 2 ** 31 - 1);
const placeOf = (position?: Position) => (typeof position === "number" || typeof position === "bigint" ? Number(position) : -1);

/** Returns the part of a buffer, and the place in the file, that read's or write's arguments name. */
function spanOf(buffer: ArrayBufferView, first?: number | Span | null, length?: number | null, position?: Position): [Uint8Array, number] {
  if (!ArrayBuffer.isView(buffer)) throw invalidType("buffer", "an instance of Buffer, TypedArray, or DataView", buffer);
  const span = typeof first === "object" && first ? first : { offset: first, length, position };
  const offset = integer(span.offset ?? 0, "offset", 0, buffer.byteLength);
  const room = buffer.byteLength - offset;
  return [bytesOf(buffer).subarray(offset, offset + integer(span.length ?? room, "length", 0, room)), placeOf(span.position)];
}

export function open(path: PathLike, flag?: string | number | null, mode?: string | number | null): number {
  const flags = flagsOf(flag ?? "r");
  if (flags & constants.O_NOFOLLOW) unsupported("fs.constants.O_NOFOLLOW");
  return host("disk.open", pathOf(path), flags, modeOf(mode, 0o666));
}

export function close(fd: number): void {
  if (descriptor(fd) > 2) host("disk.close", fd);
}

export function read(fd: number, buffer: ArrayBufferView, offset?: number | Span | null, length?: number | null, position?: Position): number {
  const [space, place] = spanOf(buffer, offset, length, position);
  if (descriptor(fd) === 0) return 0;
  const bytes = host<Uint8Array>("disk.read", fd, space.length, place);
  space.set(bytes);
  return bytes.length;
}

export function write(fd: number, data: Data, offsetOrPosition?: number | Span | null, lengthOrEncoding?: number | string | null, position?: Position): number {
  const [content, place] = ArrayBuffer.isView(data)
    ? spanOf(data, offsetOrPosition, lengthOrEncoding as number, position)
    : [encode(data, lengthOrEncoding as string, "buffer"), placeOf(offsetOrPosition as number)];
  if (descriptor(fd) !== 1 && fd !== 2) return host("disk.write", fd, content, place);
  library<{ stdout: { write(chunk: Data): void } }>("node:process").stdout.write(content);
  return (typeof content === "string" ? host<Uint8Array>("encoding.encode", content) : content).length;
}

const vectored = (move: typeof read) => (fd: number, buffers: ArrayBufferView[], position?: number | null): number =>
  buffers.reduce((moved, buffer) => moved + move(fd, buffer, 0, buffer.byteLength, typeof position === "number" ? position + moved : null), 0);

export const readv = vectored(read);
export const writev = vectored(write);

export const fstat = (fd: number, options?: Options) => new Stats(host<HostStats>("disk.fstat", descriptor(fd)), options?.bigint);
export const ftruncate = (fd: number, size = 0): void => host("disk.ftruncate", descriptor(fd), integer(size, "len", -Number.MAX_SAFE_INTEGER));

export function fsync(fd: number): void {
  if (descriptor(fd) > 2) host("disk.fsync", fd);
}
export const fdatasync = fsync;
