package jsbridge

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/loader"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const cryptoImports = `import crypto from "node:crypto"; import zlib from "node:zlib";`

func TestCryptoAndCompressionKeepToTheLimits(t *testing.T) {
	const bomb = `const bomb = Buffer.concat(Array(2000).fill(zlib.%sSync(Buffer.alloc(1 << 19))));`
	for name, c := range map[string]struct{ body, want string }{
		"PBKDF2 rounds":        {`crypto.pbkdf2Sync("p", "s", 1e9, 32, "sha256")`, "--max-cpu"},
		"PBKDF2 with callback": {`await new Promise((done) => crypto.pbkdf2("p", "s", 1e9, 32, "sha256", done))`, "--max-cpu"},
		"PBKDF2 length":        {`crypto.pbkdf2Sync("p", "s", 1, 2e9, "sha256")`, "--max-memory"},
		"random bytes":         {`crypto.randomBytes(2e9)`, "--max-memory"},
		"SHAKE length":         {`crypto.hash("shake128", "", { outputLength: 2e9 })`, "--max-memory"},
		"scrypt memory":        {`crypto.scryptSync("p", "s", 32, { N: 2 ** 24, maxmem: 2 ** 40 })`, "--max-memory"},
		"scrypt cost":          {`crypto.scryptSync("p", "s", 32, { p: 1000 })`, "scrypt cost"},
		"RSA generation":       {`crypto.generateKeyPairSync("rsa", { modulusLength: 16384 })`, "generated RSA key size limit of 4096 bits"},
		"a giant RSA key":      {`crypto.createPublicKey({ format: "jwk", key: { kty: "RSA", e: "AQAB", n: "_".repeat(1e5) } })`, "RSA key size limit of 8192 bits"},
		"a gzip bomb":          {fmt.Sprintf(bomb, "gzip") + `zlib.gunzipSync(bomb)`, "--max-output"},
		"a streamed zstd bomb": {fmt.Sprintf(bomb, "zstdCompress") + `await new Promise((done) => zlib.createZstdDecompress().on("error", done).end(bomb))`, "--max-output"},
		"unfinished streams":   {`for (;;) zlib.createGzip().write("a")`, "--max-memory"},
	} {
		t.Run(name, func(t *testing.T) {
			p := handlerProject(t, cryptoImports, "try { "+c.body+" } catch (caught) { return { data: `${caught}` } }")
			p.options.Limits = policy.DefaultLimits()
			p.options.Limits.Output, p.options.Limits.Memory = policy.MiB, 48*policy.MiB
			if c.want == "--max-cpu" {
				p.options.Limits.CPU = 200 * time.Millisecond
			}
			if got := p.run(); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c.want) {
				t.Errorf("got %s, want a failure that names %s", got, c.want)
			}
		})
	}
}

// runWithSecret evaluates an expression in which key is a secret's placeholder.
func runWithSecret(t *testing.T, value string, places []string, expression string) string {
	const placeholder = "palisade_secret_KEY_placeholder"
	p := handlerProject(t, cryptoImports, fmt.Sprintf("const key = %q; try { return { data: %s } } catch (caught) { return { data: caught.name } }", placeholder, expression))
	project, err := loader.LoadExtension(t.Context(), p.entry, loader.Options{Policy: policy.Policy{Secrets: map[string]policy.Secret{"KEY": {In: places}}}})
	if err != nil {
		t.Fatal(err)
	}
	scope := project.Broker.Begin(t.Context(), broker.Attempt{})
	if text, _, err := scope.ResolveSecret("KEY", broker.SecretSource{Values: map[string]string{"KEY": value}}); err != nil || text != placeholder {
		t.Fatalf("the secret resolved to %q, %v", text, err)
	}
	scope.End()
	x, err := Load(t.Context(), project, p.options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(x.Close)
	return strings.Trim(p.call(p.session(x)), `"`)
}

func TestSecretsOnlySign(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	value := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	mac := hmac.New(sha256.New, []byte("AWS4"+value))
	mac.Write([]byte("m"))
	signature := fmt.Sprintf("%x", ed25519.Sign(private, []byte("m")))
	granted := []string{policy.InSign}

	for expression, want := range map[string]string{
		`crypto.createHmac("sha256", "AWS4" + key).update("m").digest("hex")`: fmt.Sprintf("%x", mac.Sum(nil)),
		`Buffer.from(await crypto.subtle.sign("HMAC", await crypto.subtle.importKey("raw", Buffer.from("AWS4" + key), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]), Buffer.from("m"))).toString("hex")`: fmt.Sprintf("%x", mac.Sum(nil)),
		`crypto.sign(null, Buffer.from("m"), crypto.createPrivateKey(key)).toString("hex")`:                                                                                                                    signature,
		`Buffer.from(crypto.createPublicKey(key).export({ format: "jwk" }).x, "base64url").toString("hex")`:                                                                                                    fmt.Sprintf("%x", private.Public()),
	} {
		expect(t, runWithSecret(t, value, granted, expression), want)
		expect(t, runWithSecret(t, value, nil, expression), "PermissionError")
	}
	expect(t, runWithSecret(t, strings.ReplaceAll(value, "\n", `\n`), granted, `crypto.sign(null, Buffer.from("m"), key).toString("hex")`), signature)

	for _, expression := range []string{
		`crypto.createPrivateKey(key).export({ format: "jwk" })`,
		`crypto.createPrivateKey(key).export({ format: "pem", type: "pkcs8" })`,
		`await crypto.subtle.exportKey("pkcs8", crypto.createPrivateKey(key).toCryptoKey("Ed25519", true, ["sign"]))`,
		`crypto.createPublicKey("-----BEGIN PUBLIC KEY-----\n" + key + "\n-----END PUBLIC KEY-----")`,
		`crypto.createHmac("sha256", Buffer.from(key, "base64")).digest("hex")`,
		`crypto.createHmac("sha256", Buffer.from(key, "hex")).digest("hex")`,
		`crypto.createHmac("sha256", key.padStart(1e5)).digest("hex")`,
		`crypto.hash("sha256", key.padStart(1e5).padEnd(2e5))`,
		`crypto.createHmac("sha256", btoa(key)).digest("hex")`,
		`crypto.createHmac("sha256", "k").update(key).digest("hex")`,
		`crypto.createHash("md5").update(key.slice(0, 9)).update(key.slice(9)).digest("hex")`,
		`await crypto.subtle.digest("SHA-256", Buffer.from(key))`,
		`crypto.scryptSync(key, "salt", 16)`,
		`crypto.createCipheriv("aes-256-ctr", key.padEnd(32), Buffer.alloc(16)).update("m")`,
		`crypto.createCipheriv("aes-128-ecb", Buffer.alloc(16), null).update(key)`,
		`zlib.gzipSync(key)`,
	} {
		if got := runWithSecret(t, value, granted, expression); got != "PermissionError" {
			t.Errorf("%s gave %s", expression, got)
		}
	}
}

func TestUnsupportedNamesACallerOnlyIfThereIsOne(t *testing.T) {
	const generate = `crypto.generateKeyPairSync.bind(null, "ec", { namedCurve: "secp256k1" })`
	p := handlerProject(t, cryptoImports, `return { data: await Promise.resolve().then(`+generate+`).catch((error) => error.message) }`)
	expect(t, p.run(), `"The curve secp256k1 is not supported in the sandbox."`)
}
