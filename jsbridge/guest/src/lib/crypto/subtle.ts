// The methods of SubtleCrypto that need keys. Their caller makes promises of the results.
import { host, parse, stringify } from "palisade:runtime";
import { type CryptoKey, type Slots, slotsOf } from "palisade:web/crypto";
import { concat } from "../_concat";
import { NO_BYTES, requireInteger, viewOf } from "../_crypto/bytes";
import { CipherState, type Mode } from "../_crypto/cipher";
import { constants } from "../_crypto/constants";
import type { AsymmetricKey, SecretKey } from "../_crypto/key";
import { ALGORITHMS, fail, failingAs, isDerivation, member, normalize, type Parameters } from "../_crypto/subtle/algorithms";
import { exportKey, importKey, secretLength } from "../_crypto/subtle/keys";
import { type AlgorithmIdentifier, hashName } from "../_crypto/subtle/names";

export { adopt, exportKey, generateKey, importKey } from "../_crypto/subtle/keys";

/** A key that may be put to a use, and how. */
interface Use extends Slots {
  parameters: Parameters;
}

function permit(usage: string, identifier: AlgorithmIdentifier, cryptoKey: CryptoKey): Use {
  const parameters = normalize(identifier, usage);
  const slots = slotsOf(cryptoKey);
  if (slots.algorithm.name !== parameters.name) fail("InvalidAccessError", "Key algorithm mismatch");
  if (!slots.usages.includes(usage)) fail("InvalidAccessError", `Unable to use this key to ${usage}`);
  return { ...slots, parameters };
}

const secretOf = ({ key }: Slots) => (key as SecretKey).bytes;
const materialOf = ({ key }: Slots) => (key as AsymmetricKey).material;
const bytesIn = (parameters: Parameters, name: string) => viewOf(member(parameters, name), name);
const operate = <T>(work: () => T) => failingAs("OperationError", work);

function signingArguments(use: Use, data: unknown) {
  const { parameters, algorithm } = use;
  const hash = parameters.name === "ECDSA" ? hashName(member(parameters, "hash")) : algorithm.hash?.name;
  const pss = parameters.name === "RSA-PSS" ? [constants.RSA_PKCS1_PSS_PADDING, requireInteger(member(parameters, "saltLength"), "saltLength")] : [undefined, undefined];
  return [materialOf(use), hash, viewOf(data, "data"), ...pss, true];
}

const hmac = (use: Use, data: unknown) => host<Uint8Array>("crypt.hmac", use.algorithm.hash!.name, secretOf(use), viewOf(data, "data"));

export function sign(identifier: AlgorithmIdentifier, key: CryptoKey, data: unknown): ArrayBufferLike {
  const use = permit("sign", identifier, key);
  return operate(() => (use.key.type === "secret" ? hmac(use, data) : host<Uint8Array>("crypt.sign", ...signingArguments(use, data)))).buffer;
}

export function verify(identifier: AlgorithmIdentifier, key: CryptoKey, signature: unknown, data: unknown): boolean {
  const use = permit("verify", identifier, key);
  const given = viewOf(signature, "signature");
  return operate(() => (use.key.type === "secret" ? host("crypt.equal", hmac(use, data), given) : host("crypt.verify", ...signingArguments(use, data), given)));
}

function applyGCM(use: Use, data: Uint8Array, decrypts: boolean): Uint8Array {
  const { tagLength = 128, additionalData = NO_BYTES } = use.parameters;
  if (![32, 64, 96, 104, 112, 120, 128].includes(tagLength as number)) throw new Error(`${tagLength} is not a valid AES-GCM tag length`);
  const tagSize = (tagLength as number) / 8;
  const state = new CipherState("gcm", secretOf(use), bytesIn(use.parameters, "iv"), decrypts);
  state.additionalData.push(viewOf(additionalData, "additionalData"));
  if (!decrypts) return concat([state.update(data), state.final(), state.tag!.subarray(0, tagSize)]);
  if (data.length < tagSize) throw new Error("The provided data is too small.");
  state.tag = data.subarray(-tagSize);
  return concat([state.update(data.subarray(0, -tagSize)), state.final()]);
}

function applyCipher(use: Use, input: unknown, decrypts: boolean): ArrayBufferLike {
  const { parameters } = use;
  const data = viewOf(input, "data");
  const begin = (mode: Mode, iv: Uint8Array) => new CipherState(mode, secretOf(use), iv, decrypts);
  return operate((): Uint8Array => {
    switch (parameters.name) {
      case "RSA-OAEP":
        return host("crypt.rsa", decrypts ? "privateDecrypt" : "publicEncrypt", materialOf(use), data,
          constants.RSA_PKCS1_OAEP_PADDING, use.algorithm.hash!.name, viewOf(parameters.label ?? NO_BYTES, "label"));
      case "AES-GCM":
        return applyGCM(use, data, decrypts);
      case "AES-KW":
        return begin("wrap", new Uint8Array(8).fill(0xa6)).update(data);
      case "AES-CTR": {
        const state = begin("ctr", bytesIn(parameters, "counter"));
        state.counterBits = requireInteger(member(parameters, "length"), "length", 1, 128);
        return state.update(data);
      }
      default: {
        const state = begin("cbc", bytesIn(parameters, "iv"));
        return concat([state.update(data), state.final()]);
      }
    }
  }).buffer;
}

export const encrypt = (identifier: AlgorithmIdentifier, key: CryptoKey, data: unknown) => applyCipher(permit("encrypt", identifier, key), data, false);
export const decrypt = (identifier: AlgorithmIdentifier, key: CryptoKey, data: unknown) => applyCipher(permit("decrypt", identifier, key), data, true);

export function wrapKey(format: string, key: CryptoKey, wrappingKey: CryptoKey, identifier: AlgorithmIdentifier): ArrayBufferLike {
  const use = permit("wrapKey", identifier, wrappingKey);
  const exported = exportKey(format, key);
  if (format !== "jwk") return applyCipher(use, exported, false);
  // AES-KW takes only whole blocks, and JSON may end in spaces.
  const text = stringify(exported);
  return applyCipher(use, host("encoding.encode", use.algorithm.name === "AES-KW" ? text.padEnd(Math.ceil(text.length / 8) * 8) : text), false);
}

export function unwrapKey(
  format: string, wrapped: unknown, unwrappingKey: CryptoKey, identifier: AlgorithmIdentifier,
  keyAlgorithm: AlgorithmIdentifier, extractable: boolean, usages: string[],
): CryptoKey {
  const bytes = new Uint8Array(applyCipher(permit("unwrapKey", identifier, unwrappingKey), wrapped, true));
  const data = format === "jwk" ? failingAs("DataError", () => parse(host("encoding.decode", "utf-8", bytes, true))) : bytes;
  return importKey(format, data, keyAlgorithm, extractable, usages);
}

function agree(use: Use, bits: number | null): Uint8Array {
  const peer = slotsOf(member(use.parameters, "public"));
  if (peer.key.type !== "public" || peer.algorithm.name !== use.algorithm.name || peer.algorithm.namedCurve !== use.algorithm.namedCurve) {
    fail("InvalidAccessError", "algorithm.public must be a public key of the same algorithm and curve");
  }
  const shared = host<Uint8Array>("crypt.agree", materialOf(use), materialOf(peer));
  if (bits === null) return shared;
  if (bits > shared.length * 8) throw new Error("derived bit length is too small");
  const cut = shared.slice(0, Math.ceil(bits / 8));
  if (bits % 8) cut[cut.length - 1] &= 0xff00 >> bits % 8;
  return cut;
}

function derive(use: Use, bits: number | null): ArrayBufferLike {
  const { parameters } = use;
  return operate((): Uint8Array => {
    if (!isDerivation(parameters.name)) return agree(use, bits);
    const [hash, salt] = [hashName(member(parameters, "hash")), bytesIn(parameters, "salt")];
    if (bits === null || bits % 8) throw new Error("length must be a multiple of 8");
    if (parameters.name === "HKDF") return host("crypt.hkdf", secretOf(use), salt, bits / 8, hash, bytesIn(parameters, "info"));
    return host("crypt.pbkdf2", secretOf(use), salt, bits / 8, hash, requireInteger(member(parameters, "iterations"), "iterations", 1, 2 ** 32 - 1));
  }).buffer;
}

export const deriveBits = (identifier: AlgorithmIdentifier, key: CryptoKey, bits: number | null = null) => derive(permit("deriveBits", identifier, key), bits);

export function deriveKey(identifier: AlgorithmIdentifier, key: CryptoKey, keyAlgorithm: AlgorithmIdentifier, extractable: boolean, usages: string[]): CryptoKey {
  const wanted = normalize(keyAlgorithm);
  if (ALGORITHMS[wanted.name].kind) fail("NotSupportedError", "Unrecognized algorithm name");
  const bits = derive(permit("deriveKey", identifier, key), isDerivation(wanted.name) ? null : secretLength(wanted));
  return importKey("raw", bits, wanted, extractable, usages);
}
