import { host, library, nextTick } from "palisade:runtime";
import { invalidType } from "../_core/errors";
import { emitter } from "./emitter";

type Done = (error: null) => void;
type Buffers = { Buffer: { from(text: string, encoding: string): Uint8Array } };

/** Returns standard output or error. Both lead to the log. */
export function output(fd: number) {
  let decoder: { decode(bytes: Uint8Array, options: object): string } | undefined;

  function write(chunk: string | Uint8Array, encoding?: string | Done, done?: Done): boolean {
    if (typeof encoding === "function") [done, encoding] = [encoding, undefined];
    if (typeof chunk === "string" && encoding && !/^utf-?8$/i.test(encoding)) chunk = library<Buffers>("node:buffer").Buffer.from(chunk, encoding);
    if (chunk instanceof Uint8Array) {
      decoder ??= new (library<{ TextDecoder: new () => NonNullable<typeof decoder> }>("palisade:web/encoding").TextDecoder)();
      chunk = decoder.decode(chunk, { stream: true });
    }
    if (typeof chunk !== "string") throw invalidType("chunk", "of type string or an instance of Buffer, TypedArray, or DataView", chunk);
    host("log", chunk);
    if (done) nextTick(done, null);
    return true;
  }

  const stream = emitter({
    fd, write, writable: true, _isStdio: true,
    end(chunk?: string | Uint8Array | Done, encoding?: string | Done, done?: Done): unknown {
      write(typeof chunk === "function" ? "" : (chunk ?? ""), typeof chunk === "function" ? chunk : encoding, done);
      nextTick(() => stream.emit("finish"));
      return stream;
    },
    cork() {},
    uncork() {},
    destroy: (): unknown => stream,
    setDefaultEncoding: (): unknown => stream,
  });
  return stream;
}

/** Returns standard input, which is always empty. It becomes a stream, and loads node:stream, when it is first used as one. */
export function input(): object {
  const readable = () => library<{ Readable: Function }>("node:stream").Readable;
  const stdin: object = Object.setPrototypeOf({ fd: 0 }, new Proxy({}, {
    get(_, key) {
      if (key === "isTTY") return undefined;
      readable().call(Object.setPrototypeOf(stdin, readable().prototype), { read(this: { push(end: null): void }) { this.push(null); } });
      return Reflect.get(stdin, key);
    },
    getPrototypeOf: () => readable().prototype,
  }));
  return stdin;
}
