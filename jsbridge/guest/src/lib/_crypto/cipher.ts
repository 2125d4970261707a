// A cipher in progress, for both APIs. The host keeps nothing between calls.
import { codedError, host } from "palisade:runtime";
import { concat } from "../_concat";
import { NO_BYTES } from "./bytes";

export type Mode = "cbc" | "ecb" | "des3-cbc" | "ctr" | "gcm" | "chacha20-poly1305" | "wrap";

export const isAuthenticated = (mode: Mode): boolean => mode === "gcm" || mode === "chacha20-poly1305";
export const blockSizeOf = (mode: Mode): number => (mode === "cbc" || mode === "ecb" ? 16 : mode === "des3-cbc" || mode === "wrap" ? 8 : 1);

export class CipherState {
  padded = true;
  counterBits = 128;
  readonly additionalData: Uint8Array[] = [];
  /** What a decipher must find, or what a finished cipher made. */
  tag: Uint8Array | undefined;

  #iv: Uint8Array;
  #offset = 0;
  #pending = NO_BYTES;
  /** Kept to compute the tag from. */
  readonly #plainText: Uint8Array[] = [];

  constructor(readonly mode: Mode, readonly key: Uint8Array, iv: Uint8Array, readonly decrypts: boolean) {
    this.#iv = iv.slice();
  }

  get hasStarted(): boolean { return this.#offset > 0; }

  #apply(data: Uint8Array): Uint8Array {
    return host(this.mode === "wrap" ? "crypt.wrapKey" : "crypt.cipher", this.mode, this.key, this.#iv, data, this.decrypts, this.#offset, this.counterBits);
  }

  update(data: Uint8Array): Uint8Array {
    const size = blockSizeOf(this.mode);
    if (size === 1 || this.mode === "wrap") {
      const output = this.#apply(data);
      this.#offset += data.length;
      if (isAuthenticated(this.mode)) this.#plainText.push((this.decrypts ? output : data).slice());
      return output;
    }
    const input = this.#pending.length > 0 ? concat([this.#pending, data]) : data;
    // A decipher holds back a last block, which may turn out to be the padding.
    const output = this.#apply(this.decrypts && this.padded ? input.subarray(0, -1) : input);
    if (output.length > 0) this.#iv = (this.decrypts ? input : output).slice(output.length - size, output.length);
    this.#pending = input.slice(output.length);
    return output;
  }

  final(): Uint8Array {
    if (isAuthenticated(this.mode)) this.#authenticate();
    const size = blockSizeOf(this.mode);
    if (size === 1 || this.mode === "wrap") return NO_BYTES;
    const lacking = size - this.#pending.length;
    if (this.padded && !this.decrypts) return this.#apply(concat([this.#pending, new Uint8Array(lacking).fill(lacking)]));
    if (this.padded ? lacking > 0 : lacking % size > 0) throw codedError(Error, "ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", "wrong final block length");
    const last = this.#apply(this.#pending);
    if (!this.padded) return last;
    const padding = last[size - 1];
    if (padding < 1 || padding > size || last.subarray(-padding).some((byte) => byte !== padding)) throw codedError(Error, "ERR_OSSL_BAD_DECRYPT", "bad decrypt");
    return last.subarray(0, -padding);
  }

  #authenticate(): void {
    const tag = host<Uint8Array>("crypt.tag", this.mode, this.key, this.#iv, concat(this.#plainText.splice(0)), concat(this.additionalData));
    if (!this.decrypts) this.tag = tag;
    else if (!this.tag || !host<boolean>("crypt.equal", this.tag, tag.subarray(0, this.tag.length))) {
      throw new Error("Unsupported state or unable to authenticate data");
    }
  }
}
