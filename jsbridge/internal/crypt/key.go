package crypt

import (
	"bytes"
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"fmt"
	"strings"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/sandbox"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

const minRSABits = 1024

// Work on RSA keys cannot be stopped, so their size is what bounds it.
const (
	maxRSABits          = 8192
	maxGeneratedRSABits = 4096
)

// key is a public key, and perhaps its private half.
type key struct {
	public  crypto.PublicKey
	private crypto.PrivateKey
	// placeholder is set if the key is a secret. The guest holds it in place of the private half.
	placeholder string
}

// description is a key as the guest holds it.
type description struct {
	Type           string `json:"type"`
	Material       string `json:"material"` // PEM, or a placeholder
	Kind           string `json:"kind"`
	ModulusLength  int    `json:"modulusLength,omitempty"`
	PublicExponent int    `json:"publicExponent,omitempty"`
	Curve          string `json:"curve,omitempty"`
	NamedCurve     string `json:"namedCurve,omitempty"`
}

type curve struct {
	elliptic.Curve
	openSSL string
}

// findCurve takes either of a curve's names. The result is zero if there is none.
func findCurve(name string) curve {
	switch name {
	case "P-256", "prime256v1":
		return curve{elliptic.P256(), "prime256v1"}
	case "P-384", "secp384r1":
		return curve{elliptic.P384(), "secp384r1"}
	case "P-521", "secp521r1":
		return curve{elliptic.P521(), "secp521r1"}
	}
	return curve{}
}

func scalarSize(c elliptic.Curve) int { return (c.Params().BitSize + 7) / 8 }

func rsaTooLarge(what string, bits int) error {
	return &policy.LimitError{Limit: what, Value: fmt.Sprint(bits, " bits")}
}

// newKey takes a public or a private key of the standard library.
func newKey(value any) (key, error) {
	k := key{public: value}
	if private, ok := value.(interface{ Public() crypto.PublicKey }); ok {
		k = key{public: private.Public(), private: value}
	}
	switch public := k.public.(type) {
	case *rsa.PublicKey:
		if public.N.BitLen() > maxRSABits {
			return key{}, rsaTooLarge("RSA key size", maxRSABits)
		}
		return k, nil
	case *ecdsa.PublicKey:
		if findCurve(public.Params().Name).Curve != nil {
			return k, nil
		}
	case ed25519.PublicKey, *ecdh.PublicKey:
		return k, nil
	}
	return key{}, unreadableKey()
}

func unreadableKey() error {
	return failure("ERR_OSSL_UNSUPPORTED", "Could not read the key. The sandbox takes RSA, P-256, P-384, P-521, Ed25519 and X25519 keys.")
}

func (k key) describe() (sandbox.Value, error) {
	d, structure := description{Type: "public", Material: k.placeholder}, "spki"
	if k.private != nil {
		d.Type, structure = "private", "pkcs8"
	}
	if d.Material == "" {
		block, err := k.marshal(structure)
		if err != nil {
			return nil, err
		}
		d.Material = pemText(block)
	}
	switch public := k.public.(type) {
	case *rsa.PublicKey:
		d.Kind, d.ModulusLength, d.PublicExponent = "rsa", public.N.BitLen(), public.E
	case *ecdsa.PublicKey:
		d.Kind, d.Curve, d.NamedCurve = "ec", public.Params().Name, findCurve(public.Params().Name).openSSL
	case ed25519.PublicKey:
		d.Kind = "ed25519"
	case *ecdh.PublicKey:
		d.Kind = "x25519"
	}
	return op.JSON(d)
}

// loadKey reads a description's material, for a use that a secret may not be put to.
func loadKey(c op.Context, material, use string) (key, error) {
	if err := op.RefusePlaceholder(c, use, []byte(material)); err != nil {
		return key{}, err
	}
	return parsePEM(c, []byte(material), nil)
}

// loadSigningKey reads PEM, or the PEM that a secret holds. Of such a key, only
// signatures and the public half may reach the guest.
func loadSigningKey(c op.Context, text, passphrase []byte) (key, error) {
	// Code that could add lines to a secret could make it part of a key of its own design, and read it from the public half.
	if text = bytes.TrimSpace(text); bytes.ContainsAny(text, "\n\r\\") {
		if err := op.RefusePlaceholder(c, "a part of a key", text); err != nil {
			return key{}, err
		}
		return parsePEM(c, text, passphrase)
	}
	if c.FindPlaceholder(text) == nil {
		return key{}, unreadableKey()
	}
	placeholder := string(text)
	value, err := op.SigningKey(c, text)
	if err != nil {
		return key{}, err
	}
	// Keys are often stored on one line, for code to put the line breaks back.
	k, err := parsePEM(c, bytes.ReplaceAll(value, []byte(`\n`), []byte("\n")), passphrase)
	if err == nil && k.private == nil {
		return key{}, failure("ERR_OSSL_UNSUPPORTED", "A secret that holds a public key must be revealed to be used.")
	}
	k.placeholder = placeholder
	return k, err
}

// publicKey takes material, and describes its public half.
func publicKey(c op.Context, args op.Args) (sandbox.Value, error) {
	k, err := loadSigningKey(c, args.Data(0), nil)
	if err != nil {
		return nil, err
	}
	return key{public: k.public}.describe()
}

// generateKey takes a curve's name, or "rsa", its size and its exponent.
func generateKey(c op.Context, args op.Args) (sandbox.Value, error) {
	name := args.String(0)
	if name == "rsa" {
		return generateRSA(c, args.Int(1), args.Int(2))
	}
	scalar, spareBits := make([]byte, 32), 0
	if found := findCurve(name); found.Curve != nil {
		scalar = make([]byte, scalarSize(found))
		spareBits = 8*len(scalar) - found.Params().BitSize
	} else if name != "ed25519" && name != "x25519" {
		return nil, unsupported(c, "The curve %s", name)
	}
	for { // again in the rare case that the scalar is past the curve's order
		c.Random(scalar)
		scalar[0] >>= spareBits
		if k, err := parseScalar(name, scalar); err == nil {
			return k.describe()
		}
	}
}

func generateRSA(c op.Context, bits, exponent int) (sandbox.Value, error) {
	if bits > maxGeneratedRSABits {
		return nil, rsaTooLarge("generated RSA key size", maxGeneratedRSABits)
	}
	if bits < minRSABits || exponent != 65537 {
		return nil, unsupported(c, "Generating an RSA key under %d bits, or with an exponent other than 65537,", minRSABits)
	}
	source := systemRandomness(c)
	return c.Compute(func() (sandbox.Value, error) {
		private, err := rsa.GenerateKey(source, bits)
		if err != nil {
			return nil, err
		}
		return key{public: private.Public(), private: private}.describe()
	})
}

// parseScalar reads a bare private key.
func parseScalar(curveName string, scalar []byte) (key, error) {
	var private any
	var err error
	switch found := findCurve(curveName); {
	case found.Curve != nil && len(scalar) <= scalarSize(found):
		private, err = ecdsa.ParseRawPrivateKey(found.Curve, append(make([]byte, scalarSize(found)-len(scalar)), scalar...))
	case strings.EqualFold(curveName, "ed25519") && len(scalar) == ed25519.SeedSize:
		private = ed25519.NewKeyFromSeed(scalar)
	case strings.EqualFold(curveName, "x25519"):
		private, err = ecdh.X25519().NewPrivateKey(scalar)
	}
	if err != nil {
		return key{}, unreadableKey()
	}
	return newKey(private)
}

// parsePoint reads a bare public key.
func parsePoint(curveName string, point []byte) (key, error) {
	var public any
	var err error
	switch found := findCurve(curveName); {
	case found.Curve != nil:
		if x, y := elliptic.UnmarshalCompressed(found.Curve, point); x != nil {
			size := scalarSize(found)
			point = bytes.Join([][]byte{{4}, x.FillBytes(make([]byte, size)), y.FillBytes(make([]byte, size))}, nil)
		}
		public, err = ecdsa.ParseUncompressedPublicKey(found.Curve, point)
	case strings.EqualFold(curveName, "ed25519") && len(point) == ed25519.PublicKeySize:
		public = ed25519.PublicKey(point)
	case strings.EqualFold(curveName, "x25519"):
		public, err = ecdh.X25519().NewPublicKey(point)
	}
	if err != nil {
		return key{}, failure("ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY", "Public key is not valid for specified curve")
	}
	return newKey(public)
}

// bare returns the point of a key on a curve, and its scalar if it is private.
func (k key) bare() (point, scalar []byte, err error) {
	switch public := k.public.(type) {
	case *ecdsa.PublicKey:
		point, err = public.Bytes()
	case ed25519.PublicKey:
		point = public
	case *ecdh.PublicKey:
		point = public.Bytes()
	default:
		return nil, nil, incompatibleEncoding("raw")
	}
	switch private := k.private.(type) {
	case *ecdsa.PrivateKey:
		scalar, err = private.Bytes()
	case ed25519.PrivateKey:
		scalar = private.Seed()
	case *ecdh.PrivateKey:
		scalar = private.Bytes()
	}
	return point, scalar, err
}
