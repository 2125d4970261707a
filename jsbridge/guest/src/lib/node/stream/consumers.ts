import { library } from "palisade:runtime";
import type * as blobs from "palisade:web/blob";
import { concat } from "../../_concat";
import { type Bytes, decodeText, encodeText, viewOf } from "../../_http/bytes";

type Source = AsyncIterable<unknown>;

export async function bytes(source: Source): Promise<Bytes> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of source) chunks.push(viewOf(chunk) ?? encodeText(`${chunk}`));
  return concat(chunks);
}

export const arrayBuffer = async (source: Source): Promise<ArrayBuffer> => (await bytes(source)).buffer;
export const text = async (source: Source): Promise<string> => decodeText(await bytes(source));
export const json = async (source: Source): Promise<unknown> => JSON.parse(await text(source));

export async function blob(source: Source): Promise<blobs.Blob> {
  return new (library<typeof blobs>("palisade:web/blob").Blob)([await bytes(source)]);
}

export async function buffer(source: Source): Promise<Uint8Array> {
  return library<{ Buffer: { from(memory: ArrayBuffer): Uint8Array } }>("node:buffer").Buffer.from(await arrayBuffer(source));
}
