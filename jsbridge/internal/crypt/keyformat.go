package crypt

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"strings"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxKeyInput = 256 * policy.KiB
	// maxKeyDER has room for the largest RSA key. Checking a key takes time that grows with the cube of its size.
	maxKeyDER = 5 * policy.KiB
)

func checkKeyInput(data []byte) error {
	if policy.Size(len(data)) > maxKeyInput {
		return &policy.LimitError{Limit: "key or certificate size", Value: maxKeyInput.String()}
	}
	return nil
}

func incompatibleEncoding(structure string) error {
	return failure("ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", "The selected key encoding "+structure+" cannot be used for this key.")
}

func pemText(block *pem.Block) string { return string(pem.EncodeToMemory(block)) }

// passphraseAt tells an empty passphrase from none, which is nil.
func passphraseAt(c op.Context, args op.Args, i int) ([]byte, error) {
	if !args.Has(i) {
		return nil, nil
	}
	passphrase := append([]byte{}, args.Data(i)...)
	return passphrase, op.RefusePlaceholder(c, "a passphrase", passphrase)
}

// readKey takes data, its format, its structure or curve, and a passphrase.
func readKey(c op.Context, args op.Args) (sandbox.Value, error) {
	data, format, structure := args.Data(0), args.String(1), args.String(2)
	if err := checkKeyInput(data); err != nil {
		return nil, err
	}
	data = bytes.Clone(data)
	passphrase, err := passphraseAt(c, args, 3)
	if err == nil && format != "pem" {
		err = op.RefusePlaceholder(c, "a key that is not PEM", data)
	}
	if err != nil {
		return nil, err
	}
	var k key
	switch format {
	case "pem":
		k, err = loadSigningKey(c, data, passphrase)
	case "jwk":
		k, err = parseJWK(c, data)
	case "raw":
		k, err = parsePoint(structure, data)
	case "scalar":
		k, err = parseScalar(structure, data)
	default:
		k, err = parseDER(c, structure, data, passphrase)
	}
	if err != nil {
		return nil, err
	}
	return k.describe()
}

// parsePEM reads the first private key, or failing that the first public key or certificate.
func parsePEM(c op.Context, text, passphrase []byte) (key, error) {
	if err := checkKeyInput(text); err != nil {
		return key{}, err
	}
	structures := map[string]string{
		"PRIVATE KEY": "pkcs8", "ENCRYPTED PRIVATE KEY": "pkcs8", "RSA PRIVATE KEY": "pkcs1", "EC PRIVATE KEY": "sec1",
		"PUBLIC KEY": "spki", "RSA PUBLIC KEY": "pkcs1", "CERTIFICATE": "certificate",
	}
	var chosen *pem.Block
	for block, rest := pem.Decode(bytes.TrimPrefix(text, []byte("\ufeff"))); block != nil; block, rest = pem.Decode(rest) {
		if structures[block.Type] != "" && (chosen == nil || isPrivate(block) && !isPrivate(chosen)) {
			chosen = block
		}
	}
	if chosen == nil {
		return key{}, unreadableKey()
	}
	der, err := decryptTraditional(chosen, passphrase)
	if err != nil {
		return key{}, err
	}
	return parseDER(c, structures[chosen.Type], der, passphrase)
}

func isPrivate(block *pem.Block) bool { return strings.HasSuffix(block.Type, "PRIVATE KEY") }

func parseDER(c op.Context, structure string, der, passphrase []byte) (key, error) {
	if structure != "certificate" && policy.Size(len(der)) > maxKeyDER {
		return key{}, rsaTooLarge("RSA key size", maxRSABits)
	}
	der, err := decryptPKCS8(c, der, passphrase)
	if err != nil {
		return key{}, err
	}
	return computeKey(c, func() (any, error) {
		switch structure {
		case "pkcs8":
			return x509.ParsePKCS8PrivateKey(der)
		case "sec1":
			return x509.ParseECPrivateKey(der)
		case "pkcs1":
			if public, err := x509.ParsePKCS1PublicKey(der); err == nil {
				return public, nil
			}
			return x509.ParsePKCS1PrivateKey(der)
		case "certificate":
			certificate, err := x509.ParseCertificate(der)
			if err != nil {
				return nil, err
			}
			return certificate.PublicKey, nil
		}
		return x509.ParsePKIXPublicKey(der)
	})
}

// computeKey runs a parser that may take long. Its error is dropped, since it could quote a secret.
func computeKey(c op.Context, parse func() (any, error)) (key, error) {
	parsed, err := c.Compute(func() (sandbox.Value, error) {
		value, err := parse()
		if err != nil {
			return nil, unreadableKey()
		}
		return value, nil
	})
	if err != nil {
		return key{}, err
	}
	return newKey(parsed)
}

func (k key) marshal(structure string) (block *pem.Block, err error) {
	rsaPublic, isRSA := k.public.(*rsa.PublicKey)
	ecPrivate, isECPrivate := k.private.(*ecdsa.PrivateKey)
	switch block = new(pem.Block); {
	case structure == "spki":
		block.Type = "PUBLIC KEY"
		block.Bytes, err = x509.MarshalPKIXPublicKey(k.public)
	case structure == "pkcs8":
		block.Type = "PRIVATE KEY"
		block.Bytes, err = x509.MarshalPKCS8PrivateKey(k.private)
	case structure == "sec1" && isECPrivate:
		block.Type = "EC PRIVATE KEY"
		block.Bytes, err = x509.MarshalECPrivateKey(ecPrivate)
	case structure == "pkcs1" && isRSA && k.private == nil:
		block.Type, block.Bytes = "RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(rsaPublic)
	case structure == "pkcs1" && isRSA:
		block.Type, block.Bytes = "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(k.private.(*rsa.PrivateKey))
	default:
		err = incompatibleEncoding(structure)
	}
	return block, err
}

// writeKey takes material, a format, a structure, a passphrase and the cipher to use with it.
func writeKey(c op.Context, args op.Args) (sandbox.Value, error) {
	k, err := loadKey(c, args.String(0), "an exported key")
	if err != nil {
		return nil, err
	}
	format := args.String(1)
	switch format {
	case "jwk":
		return k.jwk()
	case "raw", "compressed", "scalar":
		return k.writeBare(format)
	}
	passphrase, err := passphraseAt(c, args, 3)
	if err != nil {
		return nil, err
	}
	block, err := k.marshal(args.String(2))
	if err == nil && passphrase != nil {
		block, err = encryptKey(c, block, strings.ToLower(args.String(4)), passphrase)
	}
	switch {
	case err != nil:
		return nil, err
	case format == "pem":
		return pemText(block), nil
	case len(block.Headers) > 0: // DER has no place for them
		return nil, incompatibleEncoding(args.String(2))
	}
	return block.Bytes, nil
}

func (k key) writeBare(format string) ([]byte, error) {
	point, scalar, err := k.bare()
	switch {
	case err != nil:
		return nil, err
	case format == "scalar":
		return scalar, nil
	case format == "compressed":
		return append([]byte{2 | point[len(point)-1]&1}, point[1:1+len(point)/2]...), nil
	}
	return point, nil
}
