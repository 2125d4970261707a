import crypto, { createHash, createHmac, KeyObject } from "node:crypto";
import { Readable, Transform } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { certificate, encryptedKeys, keys, oaep, signatures } from "./_crypto.mjs";
import { outcome } from "./_run.mjs";

const bytes = (length, seed = 1) => Buffer.from(Array.from({ length }, (_, i) => i * 7 + seed));
const hex = (data) => Buffer.from(data).toString("hex");
const base64 = (text) => Buffer.from(text, "base64");
const HASHES = ["md5", "SHA1", "sha224", "SHA-256", "RSA-SHA256", "sha384", "sha512", "sha512-256", "sha3-256", "sha3-512", "ripemd160", "blake2b512", "blake2s256"];
const CIPHERS = [["aes-128-cbc", 16, 16], ["aes-256-ctr", 32, 16], ["aes-192-ecb", 24, 0], ["aes-256-gcm", 32, 12], ["aes-128-gcm", 16, 16], ["des-ede3-cbc", 24, 8], ["chacha20-poly1305", 32, 12]];
const inPieces = (cipher, data) => [0, 5, 16, 32, 33, 99].map((from, i, all) => cipher.update(data.subarray(from, all[i + 1]))).concat(cipher.final());

export default {
  hashes: () => [...HASHES, "shake128", "shake256"].map((name) => {
    const hash = createHash(name).update("é\ud800").update(bytes(20000)).update("6162", "hex");
    const twin = hash.copy().update(new Uint16Array([1, 2]));
    return [hash.digest("base64url"), twin.digest(), createHash(name).digest("latin1"), crypto.hash(name, "a")];
  }),
  "a hash copies its input"() {
    const data = bytes(4);
    const hash = createHash("md5").update(data);
    data.fill(0);
    return [hash.digest("hex"), createHash("shake256", { outputLength: 5 }).digest("hex"), hex(crypto.hash("sha1", data, "buffer"))];
  },
  "hash mistakes": () => [
    () => createHash("nope"), () => createHash(), () => createHash("md5").update(1), () => createHash("md5").update(), () => createHmac("nope", "k"),
    () => createHmac("md5"), () => { const hash = createHash("md5"); hash.digest(); hash.digest(); },
  ].map(outcome),
  async "hashes and ciphers as streams"() {
    const through = async (stream) => hex(await buffer(Readable.from([bytes(40), bytes(3)]).pipe(stream)));
    const written = createHash("sha1").setEncoding("hex");
    written.end("a");
    const piped = createHash("sha256");
    return [await through(piped), piped.digest("hex"), await through(createHmac("sha1", "k")), written.read(), written instanceof Transform,
      await through(crypto.createCipheriv("aes-128-cbc", bytes(16), bytes(16))), piped instanceof crypto.Hash];
  },
  hmac: () => HASHES.map((name) => ["", "key", bytes(200), crypto.createSecretKey("6b", "hex")].map((key) => createHmac(name, key).update("a").update(bytes(9)).digest("base64"))),
  async random() {
    const filled = crypto.randomFillSync(new Uint32Array(6), 1, 4);
    return [crypto.randomBytes(9).length, (await promisify(crypto.randomBytes)(3)).length, filled[0], filled[5], filled.some(Boolean),
      /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()), crypto.randomUUIDv7().replace(/[^-](?<!^.{14}7)/g, "x"),
      [...new Set(Array.from({ length: 200 }, () => crypto.randomInt(-1, 2)))].sort(), outcome(() => crypto.randomInt(0)), outcome(() => crypto.randomBytes(-1))];
  },
  timingSafeEqual: () => [[bytes(3), bytes(3)], [bytes(3), bytes(3, 2)], [bytes(3), bytes(4)], ["a", "a"]].map((pair) => outcome(() => crypto.timingSafeEqual(...pair))),
  ciphers: () => CIPHERS.map(([name, keyLength, ivLength]) => {
    const [cipher, decipher] = [crypto.createCipheriv, crypto.createDecipheriv].map((create) => create(name, bytes(keyLength), Buffer.alloc(ivLength, 255)));
    const authenticated = /gcm|poly/.test(name);
    if (authenticated) for (const side of [cipher, decipher]) side.setAAD(bytes(5));
    const sealed = inPieces(cipher, bytes(150));
    if (authenticated) decipher.setAuthTag(cipher.getAuthTag());
    return [sealed.map(hex), authenticated && hex(cipher.getAuthTag()), inPieces(decipher, Buffer.concat(sealed)).map(hex)];
  }),
  "cipher encodings, padding and key wrap"() {
    const make = (create) => create("aes-128-cbc", bytes(16), bytes(16));
    const [cipher, decipher, bare] = [make(crypto.createCipheriv), make(crypto.createDecipheriv), make(crypto.createCipheriv).setAutoPadding(false)];
    const sealed = [cipher.update("€".repeat(12), "utf8", "base64"), cipher.final("base64")];
    const wrapped = crypto.createCipheriv("id-aes128-wrap", bytes(16), Buffer.alloc(8, 0xa6)).update(bytes(32));
    return [sealed, decipher.update(sealed.join(""), "base64", "utf8"), decipher.final("utf8"), hex(bare.update(bytes(16))), hex(bare.final()),
      hex(wrapped), hex(crypto.createDecipheriv("aes128-wrap", bytes(16), Buffer.alloc(8, 0xa6)).update(wrapped))];
  },
  "cipher mistakes"() {
    const finish = (cipher, data) => [cipher.update(data), cipher.final()];
    const cbc = () => crypto.createDecipheriv("aes-128-cbc", bytes(16), bytes(16));
    const gcm = () => crypto.createDecipheriv("aes-128-gcm", bytes(16), bytes(12));
    return [
      () => crypto.createCipheriv("nope", "", ""), () => crypto.createCipheriv("aes-128-cbc", bytes(15), bytes(16)), () => crypto.createCipheriv("aes-128-cbc", bytes(16), null),
      () => finish(cbc(), bytes(16)), () => finish(cbc(), bytes(17)), () => finish(cbc(), bytes(0)), () => finish(cbc().setAutoPadding(false), bytes(3)),
      () => finish(gcm(), bytes(3)), () => finish(gcm().setAuthTag(bytes(16)), bytes(3)), () => gcm().setAuthTag(bytes(3)), () => gcm().setAuthTag(bytes(0)),
      () => crypto.createCipheriv("aes-128-gcm", bytes(16), bytes(12)).getAuthTag(),
    ].map(outcome);
  },
  "key formats": () => Object.values(keys).flatMap((pem) => [crypto.createPrivateKey(pem), crypto.createPublicKey(pem)]).map((key) => {
    const create = key.type === "private" ? crypto.createPrivateKey : crypto.createPublicKey;
    const jwk = key.export({ format: "jwk" });
    return [key.type, key instanceof KeyObject, key.asymmetricKeyType, key.asymmetricKeyDetails, jwk, create({ key: jwk, format: "jwk" }).equals(key),
      ["pkcs1", "pkcs8", "sec1", "spki"].map((type) => outcome(() => [key.export({ type, format: "pem" }), create({ key: key.export({ type, format: "der" }), format: "der", type }).equals(key)]))];
  }),
  "secret keys": () => [crypto.createSecretKey("key"), crypto.createSecretKey(bytes(3))].map((key) => [key.type, key.symmetricKeySize, key.export(), key.export({ format: "jwk" }), `${key}`]),
  "keys under a passphrase": () => [
    ...encryptedKeys, ...["pkcs8", "sec1"].map((type) => crypto.createPrivateKey(keys.p256).export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "open" })),
  ].map((key) => [crypto.createPrivateKey({ key, passphrase: "open" }).export({ format: "jwk" }), outcome(() => crypto.createPrivateKey({ key, passphrase: "shut" })) instanceof Error]),
  "key mistakes": () => [() => crypto.createPrivateKey("nope"), () => crypto.createPublicKey("nope"), () => crypto.createPrivateKey(certificate), () => crypto.createPrivateKey(),
    () => createHmac("md5", crypto.createPublicKey(keys.rsa)), () => crypto.sign(null, "", crypto.createPublicKey(keys.rsa))].map(outcome),
  async "new keys"() {
    const pairs = [["rsa", { modulusLength: 1024 }], ["ec", { namedCurve: "secp521r1" }], ["ed25519"]].map((args) => crypto.generateKeyPairSync(...args));
    const encoded = await promisify(crypto.generateKeyPair)("x25519", { publicKeyEncoding: { type: "spki", format: "pem" } });
    return [encoded.publicKey.length, encoded.privateKey.type, crypto.generateKeySync("aes", { length: 192 }).symmetricKeySize,
      pairs.map(({ publicKey, privateKey }) => [publicKey.asymmetricKeyDetails, crypto.verify(null, bytes(1), publicKey, crypto.sign(null, bytes(1), privateKey))])];
  },
  signing: async () => [
    crypto.createSign("RSA-SHA256").update("mess").update("age").sign(keys.rsa, "base64"), hex(await promisify(crypto.sign)(null, bytes(9), keys.ed25519)),
    crypto.sign("sha512", bytes(9), { key: keys.p521, dsaEncoding: "ieee-p1363" }).length,
    ...["message", "massage"].map((text) => [
      crypto.createVerify("sha256").update(text).verify({ key: certificate, padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: -1 }, signatures.pss, "base64"),
      crypto.verify("sha256", Buffer.from(text), keys.p256, base64(signatures.ecdsa)),
      crypto.verify("sha256", Buffer.from(text), { key: keys.p256, dsaEncoding: "ieee-p1363" }, base64(signatures.p1363)),
      crypto.verify("sha256", Buffer.from(text), keys.rsa, bytes(0)),
    ]),
  ],
  "RSA encryption": () => [
    `${crypto.privateDecrypt({ key: keys.rsa, oaepHash: "sha256", oaepLabel: Buffer.from("label") }, base64(oaep))}`, hex(crypto.privateDecrypt(keys.rsa, crypto.publicEncrypt(certificate, bytes(9)))),
    hex(crypto.privateEncrypt(keys.rsa, bytes(9))), hex(crypto.publicDecrypt(certificate, crypto.privateEncrypt(keys.rsa, bytes(9, 0)))),
    outcome(() => crypto.privateDecrypt(keys.rsa, base64(oaep))), outcome(() => crypto.publicEncrypt(keys.rsa, bytes(300))),
  ],
  agreement() {
    const [own, peer] = [crypto.createECDH("prime256v1"), crypto.createECDH("prime256v1")];
    own.setPrivateKey(bytes(30));
    const point = peer.generateKeys("hex", "compressed");
    return [own.getPublicKey("hex"), own.getPublicKey("hex", "compressed"), own.getPrivateKey("hex"), own.computeSecret(point, "hex").equals(peer.computeSecret(own.getPublicKey())),
      outcome(() => own.computeSecret(bytes(65))),
      ["x25519", "p384"].map((name) => hex(crypto.diffieHellman({ privateKey: crypto.createPrivateKey(keys[name]), publicKey: crypto.createPublicKey(keys[name]) })))];
  },
  certificates: () => [certificate, new crypto.X509Certificate(certificate).raw].map((data) => new crypto.X509Certificate(data)).map((x) => [
    x.subject, x.issuer, x.subjectAltName, x.serialNumber, x.validFrom, x.validTo, x.validToDate, x.ca, x.keyUsage, x.fingerprint, x.fingerprint256, `${x}`,
    x.verify(x.publicKey), x.verify(crypto.createPublicKey(keys.p256)), x.checkPrivateKey(crypto.createPrivateKey(keys.rsa)),
  ]),
  lists: () => [crypto.getHashes().includes("sha256"), crypto.getCiphers().includes("aes-256-gcm"), crypto.getCurves().includes("prime256v1"), crypto.webcrypto === globalThis.crypto],
  // Last, since Node reports a failed scrypt's code again for the next failure.
  derivation: async () => [
    hex(crypto.pbkdf2Sync("pw", "salt", 1500, 70, "sha256")), hex(await promisify(crypto.pbkdf2)(bytes(200), "", 1, 5, "sha1")), hex(crypto.scryptSync("pw", "salt", 20)),
    hex(await promisify(crypto.scrypt)("pw", "salt", 20, { N: 16, r: 2, p: 3 })), hex(crypto.hkdfSync("sha512", "key", "", "info", 99)), hex(crypto.scryptSync("pw", "salt", 0)),
    ...[() => crypto.pbkdf2Sync("", "", 0, 1, "sha1"), () => crypto.pbkdf2Sync("", "", 1, 1, "nope"), () => crypto.scryptSync("", "", 1, { N: 3 }),
      () => crypto.scryptSync("", "", 1, { N: 2 ** 15 }), () => crypto.hkdfSync("md5", "k", "", "", 9999)].map(outcome),
  ],
};
