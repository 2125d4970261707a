// A body stays text, bytes or the host's handle until code asks for its stream, so most requests never load streams.
import { library } from "palisade:runtime";
import type * as blobs from "palisade:web/blob";
import type * as forms from "palisade:web/form-data";
import type * as streams from "palisade:web/streams";
import { concat } from "../../_concat";
import { type Bytes, decodeText, encodeText, viewOf, withoutMark } from "../../_http/bytes";
import { Download } from "../../_http/exchange";

export type Stream = streams.ReadableStream<Uint8Array>;

export const loadBlobs = () => library<typeof blobs>("palisade:web/blob");
export const loadForms = () => library<typeof forms>("palisade:web/form-data");
const loadStreams = () => library<typeof streams>("palisade:web/streams");

/** The codes of a refusal, and of a body that outlived its step. */
const PASSING: unknown[] = ["ERR_ACCESS_DENIED", "ERR_INVALID_STATE"];

/** Wraps a failure of the network as Node does. An abort's reason and a refusal pass as they are. */
export function networkError(message: string, cause: unknown, signal: { aborted: boolean; reason: unknown } | undefined): unknown {
  if (signal?.aborted) return signal.reason;
  return PASSING.includes((cause as { code?: string } | undefined)?.code) ? cause : new TypeError(message, { cause });
}

export class Body {
  #stream: Stream | undefined;
  #taken = false;

  /** content is absent if a stream is all there is. */
  constructor(public content: string | Uint8Array | Download | undefined, stream?: Stream) {
    this.#stream = stream;
  }

  get used(): boolean { return this.#taken || (this.#stream !== undefined && loadStreams().isDisturbed(this.#stream)); }
  get unusable(): boolean { return this.used || this.#stream?.locked === true; }

  get stream(): Stream {
    if (!this.#stream) {
      const content = this.#taken ? "" : this.content!;
      this.#stream = content instanceof Download ? streamDownload(content) : loadStreams().streamOf(asBytes(content));
      if (content instanceof Download) this.content = undefined;
      if (this.#taken) this.#stream.getReader();
    }
    return this.#stream;
  }

  clone(): Body {
    if (this.content !== undefined && !(this.content instanceof Download)) return new Body(this.content);
    const [mine, theirs] = this.stream.tee();
    this.#stream = mine;
    return new Body(undefined, theirs);
  }

  /** Moves the body to a new owner, leaving this one used. */
  take(): Body {
    this.#taken = true;
    if (this.content === undefined) return new Body(undefined, this.#stream);
    this.#stream?.getReader();
    return new Body(this.content);
  }

  async read(preferText: boolean): Promise<string | Uint8Array> {
    const { content } = this.take();
    if (content === undefined) return gather(this.#stream!);
    if (!(content instanceof Download)) return content;
    try {
      return await content.readAll(preferText);
    } catch (cause) {
      throw networkError("terminated", cause, content.signal);
    }
  }
}

const asBytes = (content: string | Uint8Array): Uint8Array => (typeof content === "string" ? encodeText(content) : content);
export const copyOf = (content: string | Uint8Array): Bytes => (typeof content === "string" ? encodeText(content) : content.slice());
export const textOf = (content: string | Uint8Array): string => (typeof content === "string" ? withoutMark(content) : decodeText(content));

async function gather(stream: Stream): Promise<Bytes> {
  const chunks: Uint8Array[] = [];
  for (const reader = stream.getReader(); ;) {
    const { done, value } = await reader.read();
    if (done) return concat(chunks);
    if (!(value instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
    chunks.push(value);
  }
}

function streamDownload(download: Download): Stream {
  const { ReadableStream, endBytes } = loadStreams();
  const { signal } = download;
  let onAbort: () => void;
  const close = () => {
    signal?.removeEventListener("abort", onAbort);
    download.close();
  };
  return new ReadableStream({
    type: "bytes",
    start(controller) {
      onAbort = () => {
        close();
        controller.error(signal!.reason);
      };
      if (signal?.aborted) onAbort();
      else signal?.addEventListener("abort", onAbort);
    },
    async pull(controller) {
      const chunk = await download.read().catch((cause: unknown) => {
        close();
        throw networkError("terminated", cause, signal);
      });
      if (chunk) return controller.enqueue(chunk);
      close();
      endBytes(controller);
    },
    cancel: close,
  });
}

function streamIterable(source: AsyncIterable<unknown>): Stream {
  const iterator = source[Symbol.asyncIterator]();
  return new (loadStreams().ReadableStream<Uint8Array>)({
    async pull(controller) {
      const { done, value } = await iterator.next();
      if (done) controller.close();
      else controller.enqueue(viewOf(value)?.slice() ?? encodeText(`${value}`));
    },
    cancel: async () => void (await iterator.return?.()),
  }, { highWaterMark: 0 });
}

/** Returns the body that a value stands for, and its content type. */
export function extractBody(value: unknown): [Body, string?] {
  if (typeof value === "object") {
    const view = viewOf(value);
    if (view) return [new Body(view.slice())];
    const tag = (value as Record<symbol, unknown>)[Symbol.toStringTag];
    if (tag === "URLSearchParams") return [new Body(`${value}`), "application/x-www-form-urlencoded;charset=UTF-8"];
    if (tag === "FormData" && value instanceof loadForms().FormData) {
      const { content, type } = loadForms().encodeMultipart(value);
      return [new Body(content), type];
    }
    if ((tag === "Blob" || tag === "File") && value instanceof loadBlobs().Blob) return [new Body(loadBlobs().contentOf(value)), value.type];
    if (tag === "ReadableStream" && value instanceof loadStreams().ReadableStream) {
      const body = new Body(undefined, value);
      if (body.unusable) throw new TypeError("Response body object should not be disturbed or locked");
      return [body];
    }
    if (Symbol.asyncIterator in value!) return [new Body(undefined, streamIterable(value as AsyncIterable<unknown>))];
  }
  return [new Body(`${value}`.toWellFormed()), "text/plain;charset=UTF-8"];
}
